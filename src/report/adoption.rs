//! What `init` wrote, what it had to assume, and what to do next.

use std::collections::BTreeSet;

use crate::adopt::{
    Ci, CiHost, Described, POLICY_FILE, SCRIPT_FILE, Settings, Site, Validation, shell_word,
};
use crate::monitor::{Field, UNVERSIONED};
use crate::text::{counted, escape, listed, shown};

pub fn render(folder: &str, described: &Described, settings: &Settings<'_>) -> String {
    let sites = &described.sites;
    let mut lines = vec![format!(
        "Wrote {}: a policy, its test cases, {} for {}, and {SCRIPT_FILE}.",
        escape(folder),
        counted(sites.len(), "monitor"),
        counted(distinct(sites, Field::SiteId).len(), "site"),
    )];
    lines.extend(
        settings
            .validation
            .into_iter()
            .flat_map(|validation| of_validation(validation, sites)),
    );
    lines.extend(assumptions(sites));
    lines.push(format!("\nNext, in {}:", escape(&shell_word(folder))));
    let steps = steps(settings).into_iter().enumerate();
    lines.extend(steps.map(|(index, step)| format!("{}. {step}", index + 1)));
    lines.join("\n") + "\n"
}

fn distinct(sites: &[Site], field: Field) -> BTreeSet<&str> {
    sites.iter().map(|site| site.get(field)).collect()
}

fn of_validation(validation: &Validation, sites: &[Site]) -> Vec<String> {
    let running = distinct(sites, Field::DesiredModelVersion);
    let validated = BTreeSet::from_iter(validation.models());
    let mut lines = vec![format!(
        "The releases of {} have the validation's {}.",
        listed(running.intersection(&validated)),
        listed(validation.measures())
    )];
    if !running.is_subset(&validated) {
        let models = listed(running.difference(&validated));
        lines.push(format!("warning: the validation has no row for {models}"));
    }
    if !validated.is_subset(&running) {
        let models = listed(validated.difference(&running));
        lines.push(format!(
            "warning: no site runs {models}, so those rows of the validation are left out"
        ));
    }
    lines
}

fn assumptions(sites: &[Site]) -> Vec<String> {
    let mut lines = Vec::new();
    for field in Field::VERSIONS
        .into_iter()
        .filter(|field| field.names().annotation.is_some())
    {
        let lacking = sites
            .iter()
            .filter(|site| site.get(field) == UNVERSIONED)
            .count();
        if lacking > 0 {
            let key = field.names().key;
            lines.push(format!(
                "warning: {key} is \"{UNVERSIONED}\" in {}; if it has a name there, start again in a new folder with --key {key}=NAME",
                counted(lacking, "runtime")
            ));
        }
    }
    for name in BTreeSet::from_iter(sites.iter().flat_map(|site| &site.absent_names)) {
        let lacking = sites.iter().filter(|site| site.absent_names.contains(name));
        lines.push(format!(
            "warning: {} was not found in {}, so what is stated in its place is taken at its word",
            shown(name),
            listed(lacking.map(|site| site.key.to_string()))
        ));
    }
    let guesses = sites
        .iter()
        .filter_map(|site| site.guessed_container.as_deref());
    for name in BTreeSet::from_iter(guesses.clone()) {
        lines.push(format!(
            "warning: {} was taken to score patients in {} with several containers; if another does, start again in a new folder with --container NAME",
            shown(name),
            counted(guesses.clone().filter(|guess| *guess == name).count(), "Deployment")
        ));
    }
    lines
}

fn steps(settings: &Settings<'_>) -> Vec<String> {
    let mut steps = vec![
        format!("Review {POLICY_FILE}. Its ranges only span the thresholds in use."),
        format!(
            "Make the folder the top of a git repository, and commit it to main. This then judges a branch:\n     \
             riskgate check clusters --policy {POLICY_FILE} --base main"
        ),
    ];
    if let Some(ci) = settings.ci {
        let mut step = "The job needs a release archive of riskgate, in RISKGATE_ARCHIVE_URL and RISKGATE_ARCHIVE_SHA256; see its docs/ci.md.\n   \
                        Require the job, and a code owner's approval, on main."
            .to_owned();
        if ci.host == CiHost::GitLab {
            step += " Set RISKGATE_CI_IMAGE too.";
        }
        if ci.owner == Ci::PLACEHOLDER_OWNER {
            step += &format!(" Name your own team in {}.", ci.owners_path());
        }
        steps.push(step);
    }
    steps.push(format!(
        "Install riskgate's chart with --set policy.resource={}. Then run these, which restart no pod:\n     \
         kubectl apply -f {POLICY_FILE}\n     sh {SCRIPT_FILE}\n     kubectl apply -R -f clusters\n     riskgate audit -A",
        settings.policy_name
    ));
    steps
}
