//! Kubeconfigs as people have them.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::comparison::*;
use super::proxy_server::ProxyServer;
use crate::support::*;

/// As kubectl and other tools write one, with empty and null fields, and the context `ward` in a namespace.
fn yaml(site: &Site) -> String {
    format!(
        "\
# 병원 cluster
apiVersion: v1
kind: Config
preferences: {{}}
current-context: site
clusters:
- name: site
  cluster:
    server: https://127.0.0.1:{}
    certificate-authority: \"\"
    certificate-authority-data: {}
    proxy-url: \"\"
    tls-server-name: \"\"
    extensions:
    - name: cluster_info
      extension: {{provider: minikube.sigs.k8s.io}}
contexts:
- {{name: site, context: {{cluster: site, user: kim, namespace: \"\"}}}}
- {{name: ward, context: {{cluster: site, user: kim, namespace: ward}}}}
- {{name: unfinished, context: {{cluster: \"\", namespace: ward}}}}
- {{name: orphan, context: {{cluster: gone, user: kim}}}}
users:
- name: kim
  user:
    token: {}
    username: \"\"
    as: \"\"
    as-user-extra: {{}}
    exec: null
- name: nobody
  user: null
",
        site.cluster.port,
        site.base64("ca.crt"),
        site.kim_token
    )
}

#[test]
#[ignore = "needs a control plane"]
fn a_file_is_read_however_it_was_saved() {
    let site = Site::shared();
    let text = yaml(&site);
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let variants: [(&str, Vec<u8>); 6] = [
        ("plain", text.clone().into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("UTF-16", utf16.flat_map(u16::to_le_bytes).collect()),
        ("a leading separator", format!("---\n{text}").into()),
        (
            "a second document",
            format!("{text}---\ncurrent-context: ward\n").into(),
        ),
    ];
    for (name, bytes) in variants {
        site.case(name)
            .file("kube/config", bytes)
            .both_give(asks_as(KIM));
    }
}

#[test]
#[ignore = "needs a control plane"]
fn files_and_contexts_are_chosen_in_kubectls_order() {
    let site = Site::shared();
    let case = |name| site.case(name).file("kube/config", yaml(&site));
    let before = |name, text: &str| {
        case(name)
            .file("first", text)
            .env("KUBECONFIG", "missing::first:kube/config")
    };
    let lee = site.kubeconfig(json!({}), json!({"token": site.lee_token}));

    case("--context")
        .flags("--context ward")
        .both_give(asks_in(KIM, "ward"));
    case("-n over the context")
        .flags("--context ward -n icu")
        .both_give(asks_in(KIM, "icu"));
    case("--kubeconfig over KUBECONFIG")
        .file("named", lee.to_string())
        .flags("--kubeconfig named")
        .both_give(asks_as(LEE));
    case("the home folder's, if KUBECONFIG is empty")
        .file(".kube/config", lee.to_string())
        .env("KUBECONFIG", "")
        .both_give(asks_as(LEE));
    before("an empty first file", "").both_give(asks_as(KIM));
    before("the first current context", "current-context: ward").both_give(asks_in(KIM, "ward"));
    before(
        "an empty current context",
        "current-context: \"\"\nclusters: null",
    )
    .both_give(asks_as(KIM));
    before(
        "the first user of a name",
        &format!(
            "users: [{{name: kim, user: {{token: {}}}}}]",
            site.lee_token
        ),
    )
    .both_give(asks_as(LEE));
}

#[test]
#[ignore = "needs a control plane"]
fn a_broken_file_is_refused_without_quoting_it() {
    let site = Site::shared();
    let text = yaml(&site);
    let case = |name, text: &str| site.case(name).file("kube/config", text);

    case("an unknown context", &text)
        .flags("--context nowhere")
        .both_fail("no context \"nowhere\"; it has site, ward, unfinished, orphan");
    case("a named file that is missing", &text)
        .flags("--kubeconfig missing")
        .both_fail("cannot read the kubeconfig missing");
    case(
        "a token where the user belongs",
        &text.replace("user: null", "user: secret-word"),
    )
    .both_fail("kube/config: line 31 is no valid YAML, repeats or lacks a key, or has a value of the wrong type")
    .omits("secret-word");
    case(
        "an unclosed quote",
        &text.replace("token: ", "token: 'secret-word"),
    )
    .both_fail("cannot read the kubeconfig kube/config: line ")
    .omits("secret-word");

    case("an unset variable", &text)
        .flags("--context=")
        .riskgate_gives(&Outcome::Failed)
        .ran
        .says("--context is empty");
    // kubectl would try localhost:8080 for these.
    case("a context whose cluster is gone", &text)
        .flags("--context orphan")
        .riskgate_gives(&Outcome::Failed)
        .ran
        .says("no cluster \"gone\"; it has site");
    case("a context with no cluster", &text)
        .flags("--context unfinished")
        .riskgate_gives(&Outcome::Failed)
        .ran
        .says("no cluster: found no kubeconfig with a current context");
}

#[test]
#[ignore = "needs a control plane"]
fn tokens() {
    let site = Site::shared();
    let (kim, lee) = (&site.kim_token, &site.lee_token);

    site.with_user(
        "a file beside the kubeconfig",
        json!({"tokenFile": "token"}),
    )
    .file("kube/token", format!(" {kim}\r\n"))
    .both_give(asks_as(KIM));
    site.with_user("both", json!({"token": lee, "tokenFile": "token"}))
        .file("kube/token", kim)
        .both_give(asks_as(KIM));
    site.with_user("both, and no file", json!({"token": lee, "tokenFile": "x"}))
        .both_give(asks_as(LEE));
    site.with_user("no file", json!({"tokenFile": "missing"}))
        .both_fail("failed to read token file");
    site.with_user("a wrong one", json!({"token": "secret-word"}))
        .both_give(Outcome::Unauthorized)
        .omits("secret-word");
    site.with_user("one of two lines", json!({"token": "secret-word\nmore"}))
        .both_fail("the token has a line break")
        .omits("secret-word");
    site.with_user("gcp", json!({"auth-provider": {"name": "gcp"}}))
        .both_fail("gke-gcloud-auth-plugin");
}

#[test]
#[ignore = "needs a control plane"]
fn client_certificates() {
    let site = Site::shared();
    let inline = |certificate, key| json!({"client-certificate-data": site.base64(certificate), "client-key-data": site.base64(key)});

    site.with_user("inline", inline("park.crt", "park.key"))
        .both_give(asks_as("park"));
    site.with_user("X.509 version 1", inline("choi.crt", "choi.key"))
        .both_give(asks_as("choi"));
    site.with_user(
        "one file for both, with CRLF",
        json!({"client-certificate": "me.pem", "client-key": "me.pem"}),
    )
    .file(
        "kube/me.pem",
        (site.file("park.key") + &site.file("park.crt")).replace('\n', "\r\n"),
    )
    .both_give(asks_as("park"));
    site.with_user("the wrong key", inline("park.crt", "server.key"))
        .both_fail("KeyMismatch");
    site.with_user(
        "no key",
        json!({"client-certificate-data": site.base64("park.crt")}),
    )
    .both_fail("failed to load client key");
}

#[test]
#[ignore = "needs a control plane"]
fn impersonation() {
    let site = Site::shared();
    let admin =
        |name, user| site.with_user(name, patched(json!({"token": site.admin_token()}), user));
    let auditor = json!({"as": "han", "as-groups": ["auditors"]});

    admin("--as", json!({}))
        .flags("--as yun")
        .both_give(asks_as("yun"));
    admin("--as-group", json!({}))
        .flags("--as yun --as-group nurses --as-group auditors")
        .both_give(Outcome::Listed);
    admin(
        "in the file",
        json!({"as": "han", "as-uid": "7", "as-user-extra": {"example.com/ward": ["icu"]}}),
    )
    .both_give(asks_as("han"));
    admin("--as keeps the file's groups", auditor.clone())
        .flags("--as yun")
        .both_give(Outcome::Listed);
    admin("--as-group replaces them", auditor)
        .flags("--as yun --as-group nurses")
        .both_give(asks_as("yun"));
    admin("groups and no user", json!({"as-groups": ["auditors"]}))
        .both_fail("without impersonating a user");
}

#[test]
#[ignore = "needs a control plane"]
fn the_servers_certificate() {
    let site = Site::shared();
    let port = site.cluster.port;
    let authority = |data: String| json!({"certificate-authority-data": data});
    let wrapped = site.base64("ca.crt").into_bytes();
    let wrapped: Vec<_> = wrapped.chunks(76).map(String::from_utf8_lossy).collect();

    site.with_cluster(
        "a bundle beside the kubeconfig",
        json!({"certificate-authority": "ca.pem", "certificate-authority-data": null}),
    )
    .file(
        "kube/ca.pem",
        format!("# ours\n{}{}", Authority::new().pem, site.file("ca.crt")),
    )
    .both_give(asks_as(KIM));
    site.with_cluster("base64 in lines", authority(wrapped.join("\n")))
        .both_give(asks_as(KIM));
    site.with_cluster(
        "the system's CAs",
        json!({"certificate-authority-data": null}),
    )
    .file("system.pem", site.file("ca.crt"))
    .env("SSL_CERT_FILE", "system.pem")
    .both_give(asks_as(KIM));
    site.with_cluster(
        "not verified",
        json!({"insecure-skip-tls-verify": true, "certificate-authority-data": null}),
    )
    .both_give(asks_as(KIM));
    site.with_cluster(
        "tls-server-name, and a trailing slash",
        json!({"server": format!("https://localhost:{port}/"), "tls-server-name": "127.0.0.1"}),
    )
    .both_give(asks_as(KIM));

    site.with_cluster("another name", json!({"tls-server-name": "other.test"}))
        .both_fail("not valid for name \"other.test\"");
    let another = BASE64_STANDARD.encode(Authority::new().pem);
    site.with_cluster("another CA", authority(another))
        .both_fail("signed by an unknown authority");
    site.with_cluster("no PEM", authority(site.base64("token")))
        .both_fail("signed by an unknown authority");
    site.with_cluster(
        "a CA and no verifying",
        json!({"insecure-skip-tls-verify": true}),
    )
    .both_fail("both insecure-skip-tls-verify and a certificate-authority");
}

#[test]
#[ignore = "needs a control plane"]
fn where_riskgate_cannot_follow_kubectl_it_names_the_cause() {
    let site = Site::shared();
    let leaf = site.with_cluster(
        "the server's certificate as the CA",
        json!({"certificate-authority-data": site.base64("server.crt")}),
    );
    leaf.kubectl_gives(&asks_as(KIM));
    leaf.riskgate_gives(&Outcome::Failed)
        .ran
        .says("riskgate needs the CA that signed it");

    let text = yaml(&site);
    let table = [
        (
            "a key set twice",
            format!("current-context: ward\n{text}"),
            "line 6 is no valid YAML, repeats or lacks a key",
        ),
        (
            "a context with no cluster field",
            text.replace("cluster: \"\", ", ""),
            "line 20 is no valid YAML",
        ),
    ];
    for (name, text, message) in table {
        let case = site.case(name).file("kube/config", text);
        case.kubectl_gives(&asks_as(KIM));
        case.riskgate_gives(&Outcome::Failed).ran.says(message);
    }

    let server = ProxyServer::with_tls(&site, "ca");
    site.with_cluster(
        "a server that presents the CA's certificate",
        json!({"server": format!("https://127.0.0.1:{}", server.port)}),
    )
    .riskgate_gives(&Outcome::Failed)
    .ran
    .says("it presents a CA's certificate as its own");
}

#[test]
#[ignore = "needs a control plane"]
fn the_audit_log_names_riskgate() {
    let site = Site::shared();
    site.with_user("admin", json!({"token": site.admin_token()}))
        .flags("-n marked-for-the-audit-log")
        .riskgate_gives(&Outcome::Listed);
    let event: Value = until("the request is in the audit log", || {
        let log = site.cluster.audit_log();
        let line = log.lines().find(|line| line.contains("marked-for-the"))?;
        serde_json::from_str(line).ok()
    });
    assert_eq!(
        event["userAgent"],
        concat!("riskgate/", env!("CARGO_PKG_VERSION"))
    );
}
