//! A valid policy reaches the cluster with its file's digest, whatever delivers it.

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 5;
/// Each replaces the one before, which is when server-side apply empties a mapping.
const VERSIONS: usize = 4;

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    rng.choice(options).unwrap()
}

/// A mapping in which each of `fields` is left out, or has one of its values.
fn any_mapping(rng: &mut Rng, fields: &[(&str, &[&str])]) -> String {
    let mut entries = Vec::new();
    if rng.u8(..4) > 0 {
        for (key, values) in fields {
            if rng.bool() {
                entries.push(format!("{key}: {}", pick(rng, values)));
            }
        }
    }
    format!("{{{}}}", entries.join(", "))
}

const RANGES: &[&str] = &["{}", "{min: .7}", "{min: 0.70, max: 1.0}", "{max: 9e-1}"];
const SWITCHES: &[&str] = &["true", "false", "yes", "No", "on", "OFF"];
const TEXTS: &[&str] = &[
    "Misses patients",
    "'1.10'",
    "'no'",
    "'2030-01-15'",
    "산소포화도 누락 <b> & 😀",
    r#""two\nlines \u2028 \t""#,
    "'a: b # c'",
];

/// The recalls depend on the `seed` alone, so that no version drops one.
fn any_spec(seed: u64, rng: &mut Rng) -> String {
    let channel: &[(&str, &[&str])] = &[
        ("threshold", RANGES),
        ("maxStep", &["{}", "{up: 0.02}", "{up: 5e-2, down: 1}"]),
        ("protect", SWITCHES),
        ("requireRelease", SWITCHES),
        ("forbidImageTags", &["[]", "[latest, '1.0']"]),
        ("changeRefPattern", &["'CR-[0-9]+'"]),
        ("maxAlertsPer100PatientDays", &["7", "7.0", "6.5"]),
    ];
    let site: &[(&str, &[&str])] = &[("threshold", RANGES), ("channels", &["[]", "[prod]"])];
    let [prod, dev] = [(); 2].map(|()| any_mapping(rng, channel));
    let mut spec =
        format!("spec:\n  channels:\n    prod: &prod {prod}\n    dev: {dev}\n    copy: *prod\n");
    if rng.u8(..4) > 0 {
        let sites = [any_mapping(rng, site), any_mapping(rng, site)];
        let sites = any_mapping(rng, &[("seoul", &[&sites[0]]), ("'101'", &[&sites[1]])]);
        spec += &format!("  sites: {sites}\n");
    }
    let day = pick(
        rng,
        &["2030-01-15", "2032-02-29", "2031-12-31", "'2030-02-28'"],
    );
    let reason = pick(rng, TEXTS);
    let exception = format!(
        "[{{rules: [threshold-step], site: seoul, threshold: {}, reason: {reason}, approvedBy: a, expires: {day}}}]",
        pick(rng, RANGES)
    );
    let release = format!(
        "[{{name: R, modelVersion: m, imageTags: [1.4.2, '1.10'], threshold: {}}}]",
        pick(rng, RANGES)
    );
    let rule = "[{id: r, message: m, expression: \"object.spec.siteId != 'a' && 1 < 2\"}]";
    for (key, entries) in [
        ("exceptions", &*exception),
        ("releases", &release),
        ("rules", rule),
    ] {
        if rng.u8(..4) > 0 {
            spec += &format!(
                "  {key}: {}\n",
                pick(rng, &["[]", entries, entries, entries])
            );
        }
    }
    let reason = pick(&mut Rng::with_seed(seed), TEXTS);
    spec + &format!(
        "  recalls:\n    - name: C\n      reason: {reason}\n      modelVersions: [bad]\n"
    )
}

fn digest(text: &str) -> String {
    let said = riskgate("policy validate -").feed(text).exits(0).stdout;
    said[said.rfind("sha256:").unwrap()..]
        .trim_end()
        .trim_end_matches('.')
        .to_owned()
}

fn kustomized(text: &str, namespace: bool) -> String {
    let more = if namespace { "namespace: riskgate" } else { "" };
    Folder::with(&[
        ("p.yaml", text),
        (
            "kustomization.yaml",
            &format!("resources: [p.yaml]\n{more}"),
        ),
    ])
    .command("kustomize", "build .")
    .run()
    .exits(0)
    .stdout
}

#[test]
#[ignore = "needs a control plane, Helm and kustomize"]
fn any_valid_policy_is_admitted_with_the_digest_of_its_file() {
    let cluster = Cluster::with_chart("");
    let server = cluster.start_replica("");
    let (mut nulls, mut times) = (0, 0);
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let specs = [(); VERSIONS].map(|()| any_spec(seed, rng));
        for (way, flags, is_kustomized) in [
            ("client", "", false),
            ("server", "--server-side", false),
            ("client-kustomize", "", true),
            ("server-kustomize", "--server-side", true),
        ] {
            let name = format!("{way}-{seed}");
            for spec in &specs {
                let file = as_resource(spec).replace(POLICY_NAME, &name);
                let expected = digest(&file);
                let mut delivered = file.clone();
                if is_kustomized {
                    delivered = kustomized(&file, rng.bool());
                    assert_eq!(digest(&delivered), expected, "{delivered}");
                }
                cluster
                    .kubectl(&format!("apply -f - {flags}"))
                    .feed(&delivered)
                    .exits(0);
                let stored = cluster
                    .kubectl(&format!("get thresholdpolicy {name} -o yaml"))
                    .run()
                    .exits(0)
                    .stdout;
                assert_eq!(digest(&stored), expected, "{file}\n{stored}");
                eventually("the webhook has logged that digest", || {
                    each(&server.logged("policy decision").into(), "policy_digest")
                        .contains(&&*expected)
                });
                nulls += usize::from(stored.contains(": null"));
                times += usize::from(delivered.contains("T00:00:00Z"));
            }
        }
    }
    assert!(
        nulls > 3 && times > 3,
        "only {nulls} had a null, and {times} a time"
    );
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_site_whose_limits_are_emptied_comes_into_force_and_a_typed_null_does_not() {
    let cluster = Cluster::with_policy("spec: {channels: {staging: {}}}", "");
    let _server = cluster.start_replica("");
    let with_sites = |sites: &str| {
        as_resource(&format!(
            "spec: {{channels: {{staging: {{}}}}, sites: {sites}}}"
        ))
    };
    let apply = |sites: &str| {
        cluster
            .kubectl("apply --server-side -f -")
            .feed(with_sites(sites))
    };
    apply("{busan: null}").exits(1).says("spec.sites.busan");
    apply("{busan: {threshold: {max: 0.86}}}").exits(0);
    for sites in ["{busan: {}}", "{}"] {
        apply(sites).exits(0);
        let expected = digest(&with_sites(sites));
        eventually("it is in force", || {
            cluster.get(POLICY_IN_FORCE)["status"]["digest"] == expected
        });
    }
    assert!(
        cluster
            .dry_run(&on_model("model-1"))
            .unwrap_err()
            .contains("[site-unknown]")
    );
}
