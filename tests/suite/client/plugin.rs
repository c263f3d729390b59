//! Credential plugins.

use super::comparison::*;
use crate::support::*;

const V1: &str = "client.authentication.k8s.io/v1";
const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";

fn exec(settings: Value) -> Value {
    let base = json!({"apiVersion": V1, "command": "./plugin", "interactiveMode": "IfAvailable"});
    json!({"exec": patched(base, settings)})
}

/// A shell command that prints an ExecCredential.
fn answer(api_version: &str, status: Value) -> String {
    let credential = json!({"apiVersion": api_version, "kind": "ExecCredential", "status": status});
    format!("printf '%s\\n' '{credential}'")
}

/// A plugin that adds what it was given to the file `runs`, and then runs `script`.
fn plugin(script: &str) -> String {
    format!(
        "#!/bin/sh\nprintf '%s\\n' \"$KUBERNETES_EXEC_INFO\" \"[\\\"$*\\\", \\\"$PROFILE\\\"]\" >>runs\n{script}\n"
    )
}

fn runs(attempt: &Attempt) -> Vec<Value> {
    let text = std::fs::read_to_string(attempt.folder.path("runs")).unwrap_or_default();
    serde_json::Deserializer::from_str(&text)
        .into_iter()
        // To a plugin, a null is a field that is left out.
        .map(|run| without_nulls(run.unwrap()))
        .collect()
}

fn without_nulls(run: Value) -> Value {
    patched(run.clone(), run)
}

/// Both must reach the API server as `user`, having run the plugin as often and with the same input.
#[track_caller]
fn agree(case: &Case<'_>, user: &str) -> Attempt {
    let kubectl = case.kubectl_gives(&asks_as(user));
    let riskgate = case.riskgate_gives(&asks_as(user));
    assert_eq!(runs(&riskgate), runs(&kubectl), "{}", case.name);
    riskgate
}

#[test]
#[ignore = "needs a control plane"]
fn a_plugin_runs_once_and_is_told_what_kubectl_tells_it() {
    let site = Site::shared();
    let token = json!({"token": site.kim_token});
    let case = |name, user, script: &str| {
        site.with_user(name, user)
            .file("kube/plugin", plugin(script))
    };

    let settings = json!({"args": ["get-token", "--cluster", "a b"], "env": [{"name": "PROFILE", "value": "prod"}]});
    let with_arguments = case("arguments", exec(settings), &answer(V1, token.clone()));
    assert_eq!(
        runs(&agree(&with_arguments, KIM)),
        [
            json!({"apiVersion": V1, "kind": "ExecCredential", "spec": {"interactive": false}}),
            json!(["get-token --cluster a b", "prod"])
        ]
    );

    let old = json!({"apiVersion": V1BETA1, "interactiveMode": null});
    let expiring = json!({"token": site.kim_token, "expirationTimestamp": "2999-01-01T00:00:00Z"});
    agree(&case("v1beta1", exec(old), &answer(V1BETA1, expiring)), KIM);

    let certificate = json!({"clientCertificateData": site.file("park.crt"), "clientKeyData": site.file("park.key")});
    case("a certificate", exec(json!({})), &answer(V1, certificate)).both_give(asks_as("park"));

    let yaml = format!("echo 'apiVersion: {V1}\nkind: ExecCredential\nstatus: {token}'");
    agree(&case("YAML", exec(json!({})), &yaml), KIM);

    let on_path = case(
        "a name on PATH",
        exec(json!({"command": "sh", "args": ["kube/plugin"]})),
        &answer(V1, token.clone()),
    );
    agree(&on_path, KIM);

    let with_token = patched(exec(json!({})), json!({"token": site.lee_token}));
    let unused = agree(&case("a token as well", with_token, "exit 1"), LEE);
    assert_eq!(runs(&unused), [] as [Value; 0]);

    let extension =
        json!({"name": "client.authentication.k8s.io/exec", "extension": {"audience": "ward"}});
    for cluster in [
        json!({}),
        json!({"tls-server-name": "127.0.0.1", "extensions": [extension]}),
    ] {
        let kubeconfig = site.kubeconfig(cluster, exec(json!({"provideClusterInfo": true})));
        let with_cluster = site
            .case("provideClusterInfo")
            .file("kube/config", kubeconfig.to_string())
            .file("kube/plugin", plugin(&answer(V1, token.clone())));
        agree(&with_cluster, KIM);
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_plugins_failure_is_named_and_its_output_is_not_shown() {
    let site = Site::shared();
    let good = answer(V1, json!({"token": "secret-word"}));
    let no_credential = "plugin's output is no ExecCredential";
    let table = [
        (
            json!({}),
            format!("{good}; echo 'log in first' >&2; exit 3"),
            "(exit status: 3)\nerror: log in first",
        ),
        (
            json!({}),
            format!("echo 'Notice: x'; {good}"),
            no_credential,
        ),
        (json!({}), "echo secret-word".into(), no_credential),
        (json!({}), answer(V1, json!("secret-word")), no_credential),
        (
            json!({"interactiveMode": "Always"}),
            good.clone(),
            "standard input is not a terminal",
        ),
        (
            json!({"command": "no-such-plugin", "args": ["secret-word"], "installHint": "Ask IT for it."}),
            good,
            "no-such-plugin cannot be run: No such file or directory (os error 2)\nerror: Ask IT for it.",
        ),
    ];
    for (settings, script, message) in table {
        site.with_user(&format!("{settings}, {script}"), exec(settings))
            .file("kube/plugin", plugin(&script))
            .both_fail(message)
            .omits("secret-word");
    }
}

#[test]
#[ignore = "needs a control plane"]
fn expired_credentials_are_replaced_and_the_plugin_leaves_standard_input_alone() {
    let site = Site::shared();
    let until =
        |token: &str, time| answer(V1, json!({"token": token, "expirationTimestamp": time}));
    let script = format!(
        "cat >/dev/null; if [ -e ran ]; then {}; else touch ran; {}; fi",
        until(&site.admin_token(), "2999-01-01T00:00:00Z"),
        until(&site.kim_token, "2000-01-01T00:00:00Z")
    );
    let user = exec(json!({"command": "sh", "args": ["plugin"]}));
    let folder = Folder::with(&[
        ("config", &site.kubeconfig(json!({}), user).to_string()),
        ("plugin", &plugin(&script)),
    ]);
    // kim's token would be refused.
    folder
        .command(BINARY, "check - --live --kubeconfig config")
        .feed(MONITOR)
        .exits(0)
        .says("Checked 1 RiskMonitor");
    assert_eq!(folder.read("runs").matches("ExecCredential").count(), 2);
}

#[test]
#[ignore = "needs a control plane"]
fn a_plugin_that_fails_only_when_its_token_is_renewed_is_not_quoted_either() {
    let site = Site::shared();
    let expired = answer(
        V1,
        json!({"token": site.kim_token, "expirationTimestamp": "2000-01-01T00:00:00Z"}),
    );
    for (ending, message) in [
        ("exit 3", "exit status: 3"),
        ("exit 0", "is no ExecCredential"),
    ] {
        let script =
            format!("if [ -e ran ]; then echo secret-word; {ending}; fi; touch ran; {expired}");
        let case = site
            .with_user(ending, exec(json!({})))
            .file("kube/plugin", plugin(&script));
        case.riskgate_gives(&Outcome::Failed)
            .ran
            .says(message)
            .omits("secret-word");
    }
}
