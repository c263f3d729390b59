//! `record verify`, held to the check that the docs give an auditor.

use super::made_up::{Record, hash, two_sites};
use super::*;

/// Runs both checks on `text`. They must agree on the exit code, and on the checkpoints.
#[track_caller]
pub fn verify(text: impl AsRef<[u8]>, checkpoint: Option<&str>) -> Ran {
    let folder = Folder::new();
    folder.write("export", text);
    let flag = checkpoint.map_or(String::new(), |kept| format!("--checkpoint {kept}"));
    let ours = folder.riskgate(&format!("record verify export {flag}"));
    let mut python = folder.command("python3", &project("examples/verify_record.py"));
    let theirs = python.arg("export").args(checkpoint).run();
    assert_eq!(ours.code, theirs.code, "{ours:?}\n{theirs:?}");
    assert!(
        ours.stdout.ends_with(&theirs.stdout),
        "{ours:?}\n{theirs:?}"
    );
    assert_eq!(ours.stdout.is_empty(), theirs.stdout.is_empty());
    ours
}

fn checkpoint_of(lines: &[String], seq: usize) -> String {
    format!("one:{seq}:{}", hash(&lines[seq]))
}

#[test]
#[ignore = "needs Python"]
fn a_good_export_gives_its_newest_checkpoint() {
    let record = two_sites();
    let newest = checkpoint_of(&record.lines, 7);
    for kept in [None, Some(&*checkpoint_of(&record.lines, 3)), Some(&newest)] {
        let ran = verify(record.text(), kept).exits(0);
        assert_eq!(ran.stdout.lines().last(), Some(&*newest));
    }
    let two_records = record.text() + &Record::new("two").text();
    let both = verify(&two_records, Some(&newest))
        .exits(0)
        .says("two:0:")
        .stdout;
    let (_, kept) = both.split_once("change it:\n").unwrap();
    let again = riskgate("record verify - --checkpoint")
        .arg(kept.trim())
        .feed(two_records);
    again.exits(0).says("It holds the 2 checkpoints");
    verify("", None).exits(2).says("export: has no entry");
}

#[test]
#[ignore = "needs Python"]
fn any_line_that_is_edited_dropped_repeated_or_moved_is_named() {
    let good = two_sites().lines;
    let newest = checkpoint_of(&good, 7);
    let changed = |change: &dyn Fn(&mut Vec<String>)| {
        let mut lines = good.clone();
        change(&mut lines);
        verify(lines.join("\n"), Some(&newest)).exits(1)
    };
    for seq in 0..7 {
        let (line, next) = (seq + 1, seq + 1);
        changed(&|lines| lines[seq] = lines[seq].replace("2027-01-01", "2027-01-02")).says(
            &format!(
                "export:{}: entry {next} does not hold the hash of entry {seq}",
                line + 1
            ),
        );
        let misplaced = format!("export:{line}: entry {next} is where entry {seq} should be");
        changed(&|lines| drop(lines.remove(seq))).says(&misplaced);
        changed(&|lines| lines.swap(seq, next)).says(&misplaced);
        changed(&|lines| lines.insert(seq, lines[seq].clone())).says(&format!(
            "export:{}: entry {seq} is where entry {next} should be",
            line + 1
        ));
        changed(&|lines| lines[seq].truncate(40))
            .says(&format!("export:{line}: this is no entry of a record"));
    }
    changed(&|lines| lines[7] = lines[7].replace("01:00:00", "09:00:00"))
        .says("export:8: entry 7 does not have the checkpoint's hash");
    changed(&|lines| lines.truncate(5))
        .says("the record ends at entry 4, before the checkpoint's entry 7");
    changed(&|lines| lines.clear()).says("there is no record one");
}

#[test]
#[ignore = "needs Python"]
fn only_a_checkpoint_shows_a_record_that_was_written_anew() {
    let kept = checkpoint_of(&two_sites().lines, 2);
    let rewritten = Record::new("one")
        .begins("seoul", "other", 0)
        .begins("busan", "model-1", 0);
    verify(rewritten.text(), None)
        .exits(0)
        .says("With no --checkpoint");
    verify(rewritten.text(), Some(&kept))
        .exits(1)
        .says("was rewritten at or before it");
}

#[test]
fn an_export_verifies_as_windows_saves_it() {
    let record = two_sites();
    let crlf = format!("\u{feff}{}\r\n", record.text().replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(crlf.encode_utf16().flat_map(u16::to_le_bytes));
    for saved in [crlf.into_bytes(), utf16] {
        riskgate("record verify -")
            .feed(saved)
            .exits(0)
            .says(&checkpoint_of(&record.lines, 7));
    }
}

#[test]
fn history_believes_no_export_that_does_not_verify() {
    let good = two_sites().lines;
    let history = |lines: &[String]| riskgate("history --log - -o html").feed(lines.join("\n"));
    history(&good)
        .exits(0)
        .says(&format!("Checkpoint: {}", checkpoint_of(&good, 7)));

    let mut edited = good.clone();
    edited[4] = edited[4].replace("bad", "fine");
    let both = [&good[..], &edited[4..5]].concat();
    for (lines, why) in [
        (
            edited,
            "<stdin>:6: the record one does not verify: entry 5 does not hold the hash of entry 4",
        ),
        (
            both,
            "<stdin>:9: the record one does not verify: entry 4 is not the same here as in another place",
        ),
        (
            [&good[..4], &good[6..]].concat(),
            "<stdin>:5: the record one does not verify: the entries 4 to 5 are missing",
        ),
        (
            good[1..].to_vec(),
            "<stdin>:1: the record one does not verify: entry 0 is missing",
        ),
    ] {
        history(&lines).exits(2).says(why).omits("Checkpoint: ");
    }
}

#[test]
fn a_mistyped_checkpoint_and_a_line_past_the_limit_are_refused() {
    for (checkpoint, why) in [
        ("one:7", "expected CLUSTER:SEQ:HASH"),
        ("one:x:00", "its SEQ is no number"),
        ("one:7:00", "a hash has 64 lower-case hex digits"),
    ] {
        riskgate(&format!("record verify - --checkpoint {checkpoint}"))
            .run()
            .exits(2)
            .says(why);
    }
    let huge = Record::new("one").add(
        1,
        json!({"message": "policy", "policy": "x".repeat(9 << 20)}),
    );
    for command in ["record verify -", "history --log -"] {
        riskgate(command)
            .feed(huge.text())
            .exits(2)
            .says("<stdin>: cannot be read in full: line 2 is longer than 8 MiB");
    }
}
