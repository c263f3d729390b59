//! `check`, `audit`, `fleet`, `exposure`, `history` and the controller give one answer to "does this recall cover it?"
//! and to "which release is it?". Each is held to a few lines here that follow the docs.

use fastrand::Rng;

use crate::support::*;

const SEEDS: [u64; 4] = [1, 2, 3, 4];
const SITES: usize = 30;
const RECALLS: [&str; 3] = ["C0", "C1", "C2"];
const RELEASES: [&str; 4] = ["R0", "R1", "R2", "R3"];
const MODELS: [&str; 3] = ["m1", "m2", "m3"];
const PREPROCESSING: [&str; 2] = ["p1", "p2"];

/// Two tags, and two digests.
fn images() -> [String; 4] {
    let digest = |number| format!("sha256:{number:064}");
    ["t1".into(), "t2".into(), digest(1), digest(2)]
}

/// Null, or one or two of `options`.
fn any_list(rng: &mut Rng, options: &[impl AsRef<str>]) -> Value {
    match rng.usize(..3) {
        0 => Value::Null,
        count => rng
            .choose_multiple(options.iter().map(AsRef::as_ref), count)
            .into(),
    }
}

fn any_policy(rng: &mut Rng) -> Value {
    let recalls = RECALLS.map(|name| {
        let lists = json!({"modelVersions": [rng.choice(MODELS)], "imageTags": any_list(rng, &images()), "preprocessingVersions": any_list(rng, &PREPROCESSING)});
        patched(json!({"name": name, "reason": "Bad"}), lists)
    });
    let releases = RELEASES.map(|name| {
        let wave: Vec<_> = (0..SITES).filter(|_| rng.bool()).map(|number| format!("s{number}")).collect();
        let lists = json!({"imageTags": any_list(rng, &images()), "preprocessingVersions": any_list(rng, &PREPROCESSING), "sites": rng.bool().then_some(wave)});
        patched(json!({"name": name, "modelVersion": rng.choice(MODELS)}), lists)
    });
    // Its note is how `check` says which release approves a monitor.
    let rule = json!({"id": "which", "expression": "false", "message": "-", "enforcement": "audit", "messageExpression": "release == null ? 'none' : release"});
    json!({"spec": {"channels": {"staging": {}}, "recalls": recalls, "releases": releases, "rules": [rule]}})
}

/// What a monitor desires, or a runtime states.
#[derive(Clone, Debug)]
struct Versions {
    model: Option<&'static str>,
    preprocessing: Option<&'static str>,
    /// A tag, a digest or both.
    image: Vec<String>,
}

impl Versions {
    /// `None` if it depends on a value that is not given.
    fn are_in(&self, entry: &Value) -> Option<bool> {
        let models = entry
            .get("modelVersions")
            .cloned()
            .unwrap_or(json!([entry["modelVersion"]]));
        let listed = |list: &Value, value: Option<&str>| match list.as_array() {
            None => Some(true),
            Some(list) => Some(list.contains(&value?.into())),
        };
        let image = match entry["imageTags"].as_array() {
            None => Some(true),
            Some(list) if self.image.iter().any(|name| list.contains(&json!(name))) => Some(true),
            Some(list) => {
                let is_comparable = |item: &Value| {
                    self.image
                        .iter()
                        .any(|name| name.len() == item.as_str().unwrap().len())
                };
                list.iter().all(is_comparable).then_some(false)
            }
        };
        let answers = [
            listed(&models, self.model),
            image,
            listed(&entry["preprocessingVersions"], self.preprocessing),
        ];
        if answers.contains(&Some(false)) {
            return Some(false);
        }
        answers.iter().all(Option::is_some).then_some(true)
    }

    /// As [`Self::are_in`], but a build counts under each tag that a site gives it, and an image outweighs a claim.
    fn are_exposed_to(&self, entry: &Value, policy: &Value, sites: &[Site]) -> Option<bool> {
        let is_a_recall = entry.get("reason").is_some();
        let mut same_builds = sites
            .iter()
            .map(|site| &site.running.image)
            .filter(|image| image.len() == 2 && image.last() == self.image.last());
        let is_covered_as = |image: &Vec<String>| {
            Self {
                image: image.clone(),
                ..self.clone()
            }
            .are_in(entry)
                == Some(true)
        };
        if self.are_in(entry) == Some(true) || (is_a_recall && same_builds.any(is_covered_as)) {
            return Some(true);
        }
        let lists_the_image = |release: &&Value| {
            let mut images = release["imageTags"].as_array().into_iter().flatten();
            images.any(|name| self.image.iter().any(|own| name == own))
        };
        let listing = Vec::from_iter(
            policy["spec"]["releases"]
                .as_array()
                .unwrap()
                .iter()
                .filter(lists_the_image),
        );
        if listing.is_empty()
            || listing
                .iter()
                .any(|release| release["modelVersion"].as_str() == self.model)
        {
            return self.are_in(entry);
        }
        let is_covered = |release: &&Value| {
            let model = MODELS
                .into_iter()
                .find(|model| release["modelVersion"] == *model);
            let preprocessings = match (
                self.preprocessing,
                release["preprocessingVersions"].as_array(),
            ) {
                (None, Some(listed)) => Vec::from_iter(
                    PREPROCESSING
                        .into_iter()
                        .filter(|name| listed.contains(&json!(name)))
                        .map(Some),
                ),
                (stated, _) => vec![stated],
            };
            preprocessings.into_iter().all(|preprocessing| {
                Self {
                    model,
                    preprocessing,
                    ..self.clone()
                }
                .are_in(entry)
                    == Some(true)
            })
        };
        if self.releases(policy, "").1.is_null() && listing.iter().all(is_covered) {
            return Some(true);
        }
        self.are_in(entry).filter(|_| self.model.is_none())
    }

    /// Whether the releases that have them, or else those of their model, are all for other sites than `site`.
    fn are_released_elsewhere(&self, policy: &Value, site: &str) -> bool {
        let releases = policy["spec"]["releases"].as_array().unwrap().iter();
        let of_model = releases.filter(|release| release["modelVersion"].as_str() == self.model);
        let (mut deciding, others): (Vec<_>, Vec<_>) =
            of_model.partition(|release| self.are_in(release) == Some(true));
        if deciding.is_empty() {
            deciding = others;
        }
        let leaves_it_out = |release: &&Value| {
            release["sites"]
                .as_array()
                .is_some_and(|sites| !sites.contains(&site.into()))
        };
        !deciding.is_empty() && deciding.iter().all(leaves_it_out)
    }

    /// The release that approves them at `site`, and the one that people know them by.
    fn releases(&self, policy: &Value, site: &str) -> (Value, Value) {
        let mut releases = policy["spec"]["releases"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|release| self.are_in(release) == Some(true));
        let approving = releases.clone().find(|release| {
            release["sites"]
                .as_array()
                .is_none_or(|sites| sites.contains(&site.into()))
        });
        let name = |release: Option<&Value>| {
            release.map_or(Value::Null, |release| release["name"].clone())
        };
        (name(approving), name(approving.or(releases.next())))
    }
}

struct Site {
    name: String,
    desired: Versions,
    running: Versions,
}

impl Site {
    fn any(rng: &mut Rng, number: usize) -> Self {
        let (tag, digest) = (
            images()[rng.usize(..2)].clone(),
            images()[rng.usize(2..4)].clone(),
        );
        let image = rng
            .choice([vec![tag.clone()], vec![digest.clone()], vec![tag, digest]])
            .unwrap();
        let desired = Versions {
            model: rng.choice(MODELS),
            preprocessing: rng.choice(PREPROCESSING),
            image: Vec::from_iter(rng.choice(image.clone())),
        };
        let running = Versions {
            model: rng
                .choice([desired.model, desired.model, Some("m1"), None])
                .unwrap(),
            preprocessing: desired.preprocessing.filter(|_| rng.u8(..4) > 0),
            image,
        };
        Self {
            name: format!("s{number}"),
            desired,
            running,
        }
    }

    fn monitor(&self) -> Value {
        let Versions {
            model,
            preprocessing,
            image,
        } = &self.desired;
        monitor(
            &self.name,
            json!({"siteId": self.name, "desiredModelVersion": model, "desiredPreprocessingVersion": preprocessing, "desiredImageTag": image[0]}),
        )
    }

    fn deployment(&self) -> Value {
        let Versions {
            model,
            preprocessing,
            image,
        } = &self.running;
        let stated = json!({"samd.tirosh.ai/model-version": model, "samd.tirosh.ai/preprocessing-version": preprocessing});
        let mut object = patched(
            confirming_deployment(&self.name, ""),
            json!({"metadata": {"annotations": stated}}),
        );
        let names = image
            .iter()
            .map(|name| format!("{}{name}", if name.contains(':') { '@' } else { ':' }));
        object["spec"]["template"]["spec"]["containers"][0]["image"] =
            format!("risk{}", String::from_iter(names)).into();
        object
    }
}

/// The item of `list` that has this `name`, or null.
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut items = list.as_array().unwrap().iter();
    items
        .find(|item| item["name"] == name)
        .unwrap_or(&Value::Null)
}

/// The messages of the findings of `rule`, as one text.
fn messages(findings: &Value, rule: &str) -> String {
    let of_rule = findings
        .as_array()
        .into_iter()
        .flatten()
        .filter(|finding| finding["rule"] == rule);
    of_rule
        .map(|finding| finding["message"].as_str().unwrap())
        .collect()
}

#[test]
#[ignore = "needs a control plane"]
fn every_command_and_the_controller_agree_on_recalls_and_releases() {
    let cluster = Cluster::with_crd();
    let mut answers = std::collections::BTreeSet::new();
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let policy = any_policy(&mut rng);
        let sites: Vec<_> = (0..SITES)
            .map(|number| Site::any(&mut rng, number))
            .collect();
        answers.extend(compare(&cluster, &policy, &sites));
        for collection in [MONITORS, DEPLOYMENTS] {
            cluster.request("DELETE", collection, &Value::Null).json();
        }
        // The next policy drops this one's recalls, which the record would hold it to.
        let forget = "delete riskrecords,leases --all";
        cluster.kubectl(forget).run().exits(0);
    }
    assert_eq!(
        Vec::from_iter(answers),
        [None, Some(false), Some(true)],
        "some answer never came up"
    );
}

/// Returns each answer to whether a recall covers a runtime.
fn compare(cluster: &Cluster, policy: &Value, sites: &[Site]) -> Vec<Option<bool>> {
    cluster.folder.write("policy.json", policy.to_string());
    for site in sites {
        cluster.run_workload(&site.deployment());
        cluster.create(MONITORS, &site.monitor());
    }
    // The log will also have the ends of the last round's periods.
    let history = format!("history --log log --since {}", jiff::Timestamp::now());
    let mut controller = cluster.start_controller("--policy policy.json");
    eventually("each site has a period", || {
        sites
            .iter()
            .all(|site| cluster.status(&site.name)["history"].is_array())
    });
    controller.stop();
    cluster.folder.write("log", controller.log());
    let list = |object: fn(&Site) -> Value| {
        json!({"kind": "List", "items": Vec::from_iter(sites.iter().map(object))}).to_string()
    };
    cluster.folder.write("monitors.json", list(Site::monitor));

    let run = |arguments: &str| {
        cluster
            .tool(BINARY, &format!("{arguments} --policy policy.json -o json"))
            .run()
            .json()
    };
    let check = run("check monitors.json --live --old monitors.json --fail-on warning");
    let (audit, fleet, all) = (run("audit"), run("fleet --live"), run(&history));
    let mut answers = Vec::new();
    for entry in ["recalls", "releases"]
        .iter()
        .flat_map(|list| policy["spec"][list].as_array().unwrap())
    {
        let sought = entry["name"].as_str().unwrap();
        let exposure = run(&format!("exposure {sought} --live"));
        let periods = run(&format!("{history} --release {sought}"));
        for Site {
            name,
            desired,
            running,
        } in sites
        {
            let case = format!("{name} desires {desired:?} and runs {running:?}, against {entry}");
            let expected = match (
                running.are_exposed_to(entry, policy, sites),
                desired.are_in(entry),
            ) {
                (Some(true), _) => "running",
                (_, Some(true)) => "desired",
                (None, _) => "unknown",
                (Some(false), _) => "clear",
            };
            assert_eq!(named(&exposure["sites"], name)["state"], expected, "{case}");

            // A period keeps the name by which the monitor knows the image, and its digest.
            let mut recorded = running.clone();
            recorded
                .image
                .retain(|name| desired.image.contains(name) || name.starts_with("sha256:"));
            let is_found = !named(&periods["periods"], name).is_null();
            assert_eq!(is_found, recorded.are_in(entry) != Some(false), "{case}");
            if !RECALLS.contains(&sought) {
                continue;
            }
            answers.push(running.are_in(entry));
            let status = cluster.status(name);
            for findings in [
                &named(&check["results"], name)["findings"],
                &named(&audit["results"], name)["findings"],
                &status["policyFindings"],
            ] {
                for (rule, versions) in
                    [("release-recalled", desired), ("runtime-recalled", running)]
                {
                    assert_eq!(
                        messages(findings, rule).contains(sought),
                        versions.are_in(entry) == Some(true),
                        "{rule}: {case}"
                    );
                }
            }
        }
    }

    for Site {
        name,
        desired,
        running,
    } in sites
    {
        let case = format!("{name} desires {desired:?} and runs {running:?}, under {policy}");
        let recalls = policy["spec"]["recalls"].as_array().unwrap();
        let has_answer = |versions: &Versions, answer| {
            recalls
                .iter()
                .any(|recall| versions.are_in(recall) == answer)
        };
        let row = named(&fleet["monitors"], name);
        let rules = row["rules"].as_array().unwrap();
        assert_eq!(
            rules.contains(&"runtime-recalled".into()),
            has_answer(running, Some(true)),
            "{case}"
        );
        let is_outside_its_wave = desired.are_released_elsewhere(policy, name);
        assert_eq!(
            rules.contains(&"release-unapproved".into()),
            is_outside_its_wave,
            "{case}"
        );
        // A site that already fails needs no more evidence.
        let is_open = has_answer(running, None)
            && !has_answer(running, Some(true))
            && !has_answer(desired, Some(true))
            && !is_outside_its_wave;
        for report in [&check, &audit] {
            let is_named = |error: &Value| {
                error
                    .to_string()
                    .replace('"', " ")
                    .contains(&format!("default/{name} "))
            };
            assert_eq!(
                report["errors"].as_array().unwrap().iter().any(is_named),
                is_open,
                "{case}"
            );
        }

        let (approving, known_as) = desired.releases(policy, name);
        assert_eq!(row["release"], known_as, "{case}");
        for report in [&check, &audit] {
            let note = messages(&named(&report["results"], name)["findings"], "custom/which");
            assert_eq!(note, approving.as_str().unwrap_or("none"), "{case}");
        }
        let (_, known_as) = running.releases(policy, name);
        assert_eq!(row["runningRelease"], known_as, "{case}");
        assert_eq!(
            cluster.status(name)["history"][0]["release"],
            known_as,
            "{case}"
        );
        assert_eq!(named(&all["periods"], name)["release"], known_as, "{case}");
    }
    answers
}
