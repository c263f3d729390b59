//! Changes to the recalls, whether they are entries of `recalls` or releases with `recalled`.

use super::change::ChangeEffect::{self, Loosened, Neutral, Tightened, Unclear};
use super::change::{Comparison, ListClaim, Scope, Section};
use crate::manifest::FieldPath;
use crate::policy::document::Recall;
use crate::text::{escape, listed, shown};

pub(super) fn compare(comparison: &mut Comparison<'_>) {
    let (old, new) = (comparison.old, comparison.new);
    // A custom rule could admit more of a monitor that is recalled, as a freeze does that lets a site leave a recall.
    let may_cut_both_ways =
        comparison.a_rule_reads("recalled") || comparison.a_rule_reads("oldRecalled");
    let if_wider = if may_cut_both_ways {
        Unclear
    } else {
        Tightened
    };

    for recall in new.recalls() {
        let if_wider = match old.gap(recall, None) {
            Some(_) => if_wider,
            None => Neutral,
        };
        let mut section = section(comparison, recall);
        if let Some(before) = named(old.recalls(), &recall.name) {
            let if_narrower = match new.gap(before, None) {
                Some(_) => Loosened,
                None => Neutral,
            };
            compare_recall(&mut section, [before, recall], if_wider, if_narrower);
            continue;
        }
        let caveat = match if_wider {
            Unclear => {
                "; a custom rule reads whether a monitor is recalled, and may then admit more"
            }
            _ => "",
        };
        let description = format!(
            "{} recalls {}: {}{caveat}",
            shown(&recall.name),
            versions(recall),
            escape(recall.reason.trim())
        );
        section.add(if_wider, "", (), &recall.name, description);
    }
    for recall in old.recalls() {
        if named(new.recalls(), &recall.name).is_none() {
            note_end(comparison, recall);
        }
    }
    compare_lifted(comparison);
}

fn named<'a>(recalls: &'a [Recall], name: &str) -> Option<&'a Recall> {
    recalls.iter().find(|recall| recall.name == name)
}

fn note_end(comparison: &mut Comparison<'_>, recall: &Recall) {
    let new = comparison.new;
    let reason = named(new.lifted_recalls(), &recall.name).and_then(|kept| kept.lifted.as_deref());
    let fate = match reason {
        Some(reason) => format!("lifted ({})", escape(reason.trim())),
        None => "removed".to_owned(),
    };
    let may_be_rewritten =
        (new.recalls().iter()).any(|other| named(comparison.old.recalls(), &other.name).is_none());
    let (effect, consequence) = match new.gap(recall, None) {
        Some(gap) if may_be_rewritten => (Loosened, format!("so nothing covers {gap}")),
        Some(_) => (
            Loosened,
            format!("so {} can be used again", versions(recall)),
        ),
        None => (
            Neutral,
            "but other recalls cover all that it did".to_owned(),
        ),
    };
    let description = format!(
        "the recall {} is {fate}, {consequence}",
        shown(&recall.name)
    );
    section(comparison, recall).add(effect, "", &recall.name, (), description);
}

/// A lifted recall decides nothing. It is there for whoever asks what once ran.
fn compare_lifted(comparison: &mut Comparison<'_>) {
    let (old, new) = (comparison.old, comparison.new);
    let mut note = |recall: &Recall, what: &str| {
        let description = format!("the lifted recall {} {what}", shown(&recall.name));
        section(comparison, recall).add(Neutral, "lifted", (), (), description);
    };
    for before in old.lifted_recalls() {
        match named(new.lifted_recalls(), &before.name) {
            Some(after)
                if before.has_the_lists_of(after)
                    && (&before.reason, &before.lifted) == (&after.reason, &after.lifted) => {}
            Some(_) => note(before, "is rewritten"),
            None if named(new.recalls(), &before.name).is_some() => {}
            None => note(before, "is removed"),
        }
    }
    for after in new.lifted_recalls() {
        if named(old.recalls(), &after.name)
            .or(named(old.lifted_recalls(), &after.name))
            .is_none()
        {
            note(after, "is added");
        }
    }
}

fn section<'a>(comparison: &'a mut Comparison<'_>, recall: &Recall) -> Section<'a> {
    let list = if recall.is_release {
        "releases"
    } else {
        "recalls"
    };
    comparison.at(
        FieldPath::of(["spec", list, &recall.name]),
        Scope::Recall(Box::new(recall.clone())),
    )
}

/// Each list with its key and what its items are called.
fn lists(recall: &Recall) -> [(&'static str, &'static str, Option<&[String]>); 3] {
    let Recall {
        name: _,
        reason: _,
        model_versions,
        image_tags,
        preprocessing_versions,
        lifted: _,
        is_release: _,
        listed_versions: _,
    } = recall;
    [
        ("modelVersions", "model", model_versions.as_deref()),
        ("imageTags", "image", image_tags.as_deref()),
        (
            "preprocessingVersions",
            "preprocessing",
            preprocessing_versions.as_deref(),
        ),
    ]
}

fn compare_recall(
    section: &mut Section<'_>,
    [old, new]: [&Recall; 2],
    if_wider: ChangeEffect,
    if_narrower: ChangeEffect,
) {
    let subject = &format!("the recall {}", shown(&new.name));
    for ((key, noun, before), (_, _, after)) in lists(old).into_iter().zip(lists(new)) {
        let claim = ListClaim {
            subject,
            verb: "covers",
            noun,
            if_wider,
            if_narrower,
        };
        section.list(key, claim, [before, after]);
    }
    if old.is_release != new.is_release {
        let (effect, tense) = if new.is_release {
            (if_wider, "now")
        } else {
            (if_narrower, "no longer")
        };
        let description = format!(
            "{subject} is {tense} a release's, which covers its model's other versions too"
        );
        section.add(
            effect,
            "recalled",
            old.is_release,
            new.is_release,
            description,
        );
    }
    section.wording(
        "reason",
        &format!("the reason for {subject}"),
        &old.reason,
        &new.reason,
    );
}

/// Such as "the model risk-24h-1.3.0 with the image 1.3.1".
fn versions(recall: &Recall) -> String {
    let given = lists(recall)
        .into_iter()
        .filter_map(|(_, noun, list)| Some(format!("the {noun} {}", listed(list?))));
    given.collect::<Vec<_>>().join(" with ")
}
