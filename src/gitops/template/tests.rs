use serde_json::json;

use super::*;
use crate::gitops::stop::Stop;
use gotmpl::MissingKey;

fn parameters() -> Parameters {
    let values =
        json!({"site": "Seoul_01", "path": {"segments": ["sites", "seoul"]}, "n": 3, "off": false});
    values.as_object().unwrap().clone().into()
}

#[test]
fn the_flat_language_leaves_unknown_keys_in_place() {
    let filled = Language::new(Syntax::Flat).fill_text("{{ site }}/{{other}}/{{n}}", &parameters());
    assert_eq!(filled.unwrap(), "Seoul_01/{{other}}/{{n}}");
}

#[test]
fn go_templates_have_the_common_functions() {
    for (template, expected) in [
        (
            "{{ .site | normalize }} {{ index .path.segments 1 | upper }} {{ .n }}",
            "seoul-01 SEOUL 3",
        ),
        (
            r#"{{ .other | default "x" }} {{ .off | ternary "a" "b" }} {{ dig "path" "none" "d" . }}"#,
            "x b d",
        ),
        (
            r#"{{ .site | trimPrefix "Seo" | replace "_" "-" | trunc 4 | quote }} {{ join "+" .path.segments }}"#,
            "\"ul-0\" sites+seoul",
        ),
        (
            r#"{{ if hasKey . "n" }}{{ toJson .path }}{{ end }}{{ splitList "_" .site | last }}"#,
            r#"{"segments":["sites","seoul"]}01"#,
        ),
        (
            "a:{{ toYaml .path | nindent 2 }}",
            "a:\n  segments:\n  - sites\n  - seoul",
        ),
    ] {
        let filled =
            Language::new(Syntax::Go(MissingKey::Invalid)).fill_text(template, &parameters());
        assert_eq!(filled.unwrap(), expected, "{template}");
    }
}

#[test]
fn an_unknown_function_is_not_rendered_and_a_missing_key_fails() {
    let stop = |template| {
        Language::new(Syntax::Go(MissingKey::Error))
            .fill_text(template, &parameters())
            .unwrap_err()
    };
    assert_eq!(
            stop("{{ sha1sum .site }}"),
            Stop::NotRendered("its template uses the function sha1sum, which riskgate does not have, or not for these arguments".into())
        );
    assert_eq!(
        stop("{{ .other }}"),
        Stop::Failed("its template failed: map has no entry for key: other".into())
    );
}

#[test]
fn a_template_past_a_limit_is_stopped() {
    let in_all = "cost more than the limit of 20000000";
    let one_value = "need a value that costs more than the limit of 250000";
    let call_twice = |n| {
        format!(
            r#"{{{{ define "t{n}" }}}}{{{{ template "t{0}" }}}}{{{{ template "t{0}" }}}}{{{{ end }}}}"#,
            n + 1
        )
    };
    let calls = String::from_iter((1..=40).map(call_twice))
        + r#"{{ define "t41" }}{{ end }}{{ template "t1" }}"#;
    let with_large = |rest: &str| {
        format!(r#"{{{{ $x := repeat 10000 "a,b,c,d,e,f,g,h,i,j," }}}}{{{{ {rest} }}}}"#)
    };
    for (template, limit) in [
        (calls, in_all),
        (
            r#"{{ range 90000 }}{{ repeat 10000 "xxxxxxxxxx" }}{{ end }}"#.into(),
            in_all,
        ),
        (
            r#"{{ "x" | repeat 10000 | repeat 10000 | repeat 10000 }}"#.into(),
            one_value,
        ),
        (
            r#"{{ $x := "a" }}{{ range 60 }}{{ $x = println $x $x }}{{ end }}"#.into(),
            one_value,
        ),
        (
            r#"{{ $x := "a" }}{{ range 60 }}{{ $x = list $x $x }}{{ end }}"#.into(),
            one_value,
        ),
        (with_large(r#"replace "" $x $x"#), one_value),
        (with_large(r#"regexReplaceAll "a" $x $x"#), one_value),
        (with_large(r#"splitList "," $x | join $x"#), one_value),
        (with_large(r#"splitList "," $x | uniq"#), one_value),
        (
            with_large(r#"replace "," "\n" $x | indent 10000"#),
            one_value,
        ),
        (with_large(r#"printf (repeat 10000 "%[1]s") $x"#), one_value),
        (with_large("trimAll $x $x"), one_value),
        (
            "{{ $x := list }}{{ range 90000 }}{{ $x = list $x }}{{ end }}".into(),
            "nested more deeply than the limit of 100",
        ),
        (
            format!(
                "{{{{ if 0 }}}}{}{{{{ end }}}}",
                "{{ else if 0 }}".repeat(20_000)
            ),
            "more than the limit of 150 `else if`",
        ),
    ] {
        let language = Language::new(Syntax::Go(MissingKey::Invalid));
        let stop = language.fill_text(&template, &parameters()).unwrap_err();
        assert!(stop.to_string().contains(limit), "{template:.90}: {stop}");
    }
}

#[test]
fn the_longest_chain_of_branches_runs_on_half_of_a_threads_usual_stack() {
    let template = format!(
        "{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}",
        "{{ else if 0 }}".repeat(150)
    );
    let run =
        move || Language::new(Syntax::Go(MissingKey::Error)).fill_text(&template, &parameters());
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(run);
    assert_eq!(thread.unwrap().join().unwrap().unwrap(), "last");
}

#[test]
fn the_flat_language_has_the_same_budget() {
    let parameters = Parameters::from(
        json!({"a": "x".repeat(1 << 20)})
            .as_object()
            .unwrap()
            .clone(),
    );
    let stop = Language::new(Syntax::Flat).fill_text(&"{{a}}".repeat(100_000), &parameters);
    assert!(stop.unwrap_err().to_string().contains("limit of 20000000"));
}

#[test]
fn a_pattern_means_what_it_means_in_go() {
    let template = r#"{{ regexReplaceAll `(\w+)\pL{2}` "ward-a병동" "<$1>" }}"#;
    let filled = Language::new(Syntax::Go(MissingKey::Error)).fill_text(template, &parameters());
    assert_eq!(filled.unwrap(), "<wa>-<a>");
}
