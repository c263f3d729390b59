//! `riskgate serve`, without a cluster.

use std::io::{Read, Write};

use rustix::process::Signal;

use crate::support::*;

#[test]
fn the_demo_needs_nothing_and_its_curl_line_returns_three_warnings() {
    let folder = Folder::new();
    let server = Server::start(&mut folder.command(BINARY, "serve --demo"));
    let curl = until("it prints the line", || {
        server
            .stdout()
            .lines()
            .find(|line| line.starts_with("curl "))
            .map(str::to_owned)
    });
    for version in ["--http1.1", "--http2"] {
        let reply = command("sh", "-c")
            .arg(format!(
                "{curl} {version} -w '%{{stderr}}--http%{{http_version}}'"
            ))
            .run()
            .exits(0)
            .says(version)
            .json();
        let subject = "default/hospital-at-home-risk-monitor";
        let warnings = [
            format!("{subject}: predicted Ready=False (RuntimeDrift), action rollout-runtime"),
            format!(
                "{subject}: drift desiredImageTag: running 0.1.0-dev.41, desired 0.1.0-dev.42 (rollout-runtime)"
            ),
            format!(
                "{subject}: drift desiredPreprocessingVersion: running rust-signal-preprocessor-0.0.9, desired rust-signal-preprocessor-0.1.0 (rollout-runtime)"
            ),
        ];
        assert_eq!(reply["response"]["allowed"], true);
        assert_eq!(reply["response"]["warnings"], json!(warnings));
    }
}

#[test]
fn the_demo_keeps_its_certificates_and_keeps_them_out_of_git() {
    let folder = Folder::new();
    let authority_after_a_run = || {
        drop(Server::start(&mut folder.command(BINARY, "serve --demo")));
        folder.read("certs/demo-ca.crt")
    };
    assert_eq!(authority_after_a_run(), authority_after_a_run());
    assert_eq!(folder.read("certs/.gitignore"), "*\n");
}

#[test]
fn an_unreadable_request_gets_its_status_and_the_reason() {
    let volumes = Volumes::new();
    let server = Server::start(&mut volumes.serve(""));
    let json = "Content-Type: application/json\r\n";
    let chunked = format!(
        "POST /validate HTTP/1.1\r\nHost: a\r\n{json}Transfer-Encoding: chunked\r\n\r\n900000\r\n{}",
        " ".repeat(0x90_0000)
    );
    for (request, status, reason) in [
        (validate_head(1) + "{", 400, "not an AdmissionReview"),
        (validate_head(15) + r#"{"request": {}}"#, 400, "uid"),
        (head("GET /validate HTTP/1.1", "", 0), 405, "takes POST"),
        (head("POST /mutate HTTP/1.1", json, 0), 404, "only path"),
        (
            head("POST /validate HTTP/1.1", "Content-Type: text/plain\r\n", 0),
            415,
            "application/json",
        ),
        (validate_head((8 << 20) + 1), 413, "8 MiB"),
        (validate_head(9 << 20) + &" ".repeat(9 << 20), 413, "8 MiB"),
        (chunked, 413, "8 MiB"),
    ] {
        let response = exchange(&mut volumes.connect(&server), &request).unwrap();
        assert_eq!(response.status, status, "{response:?}");
        assert!(
            response.body.contains(reason),
            "no {reason:?} in {response:?}"
        );
    }
    assert_eq!(server.metric("http_errors_total{code=\"413\"}"), Some(3.0));
}

#[test]
fn a_body_of_exactly_the_limit_is_judged() {
    let volumes = Volumes::new();
    let server = Server::start(&mut volumes.serve(""));
    let body = review(&monitor("m", json!({})));
    let largest = body.clone() + &" ".repeat((8 << 20) - body.len());
    assert_eq!(
        validate(&mut volumes.connect(&server), &largest)
            .unwrap()
            .json()["response"]["allowed"],
        true
    );
}

#[test]
fn each_decision_is_logged_and_counted_without_the_requests_text_in_a_label() {
    let volumes = Volumes::new();
    volumes.folder.write(
        "observed.json",
        deployment("private-name", "v0").to_string(),
    );
    let server = Server::start(
        volumes
            .serve("")
            .env("RISKGATE_OBSERVED", "observed.json")
            .env("RISKGATE_POLICY", project("tests/data/policy.yaml")),
    );
    let denied = annotated(monitor("private-name", json!({})), "change-ref", "CR-1\n");
    validate(&mut volumes.connect(&server), &review(&denied)).unwrap();
    let lines = server.await_log("decision");
    let [line] = &lines[..] else {
        panic!("expected one line for one decision, found {lines:?}")
    };
    let expected = json!({
        "uid": "u-1", "user": "kim", "object": "default/private-name", "operation": "CREATE", "dry_run": false, "allowed": false,
        "policy_name": "hospital-at-home", "rules": "channel-unknown,site-channel,runtime-unapproved", "change_ref": "CR-1\\n",
        "predicted_ready": "False", "predicted_action": "rollout-runtime",
        "version": 1, "site": "seoul-01", "new_model_version": "model-1", "new_threshold": 0.8, "old_threshold": null,
    });
    assert_eq!(&patched(line.clone(), expected), line);
    assert_eq!(
        server.metric("admission_requests_total{operation=\"CREATE\",decision=\"denied\"}"),
        Some(1.0)
    );
    assert_eq!(
        server.metric("findings_total{rule=\"site-channel\",severity=\"error\"}"),
        Some(1.0)
    );
    assert_eq!(
        server.metric("exception_expiry_timestamp_seconds{index=\"0\",site=\"busan-02\""),
        Some(1_894_752_000.0)
    );
    assert!(!server.admin("/metrics").body.contains("private-name"));
}

#[test]
fn a_bad_start_names_its_cause() {
    let volumes = Volumes::new();
    volumes
        .folder
        .write("other.key", volumes.authority.leaf().key);
    volumes.folder.write("policy.yaml", policy("p", 7.0));
    for (name, years) in [("early.crt", [2990, 2999]), ("late.crt", [1990, 1999])] {
        let mut params = rcgen::CertificateParams::default();
        [params.not_before, params.not_after] = years.map(|year| rcgen::date_time_ymd(year, 1, 1));
        volumes.folder.write(
            name,
            params
                .self_signed(&rcgen::KeyPair::generate().unwrap())
                .unwrap()
                .pem(),
        );
    }
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (flags, cause) in [
        (
            "--policy policy.yaml",
            "policy.yaml:5:24: spec.channels.staging.threshold.max: is the number 7",
        ),
        ("--policy missing.yaml", "missing.yaml: cannot be read"),
        (
            "--tls-key other.key",
            "other.key: the key does not match the certificate",
        ),
        ("--tls-key tls/tls.crt", "no unencrypted PEM private key"),
        ("--tls-cert policy.yaml", "no whole PEM certificate"),
        ("--tls-cert early.crt", "not valid until 2990"),
        ("--tls-cert late.crt", "expired at 1999"),
        ("--client-ca other.key", "the client CA"),
        ("--observed missing", "missing: cannot be read"),
        ("--controller", "--controller needs --live"),
        ("--live", "no cluster"),
        ("--readiness-allow http://a/", "expected HOST or HOST:PORT"),
        (
            &format!("--listen {}", taken.local_addr().unwrap()),
            "choose another with --listen",
        ),
    ] {
        volumes
            .serve(&format!(
                "--listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 {flags}"
            ))
            .run()
            .exits(2)
            .says(cause)
            .omits("PRIVATE KEY");
    }
    riskgate("serve --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0")
        .run()
        .exits(2)
        .says("try --demo");
}

#[test]
fn a_client_ca_makes_client_certificates_mandatory() {
    let (volumes, clients) = (Volumes::new(), Authority::new());
    volumes.folder.write("ca.crt", &volumes.authority.pem);
    volumes.folder.write("clients.crt", &clients.pem);
    volumes
        .folder
        .project_volume("client", &clients.leaf().files());
    let server = Server::start(&mut volumes.serve("--client-ca clients.crt"));
    let body = review(&monitor("m", json!({})));
    let refusal = volumes.connect(&server).read(&mut [0]).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "received fatal alert: CertificateRequired"
    );
    server.await_metric("tls_handshake_failures_total", 1.0);
    let curl = format!(
        "-sS --cacert ca.crt --cert client/tls.crt --key client/tls.key -H content-type:application/json -d @- https://127.0.0.1:{}/validate",
        server.port
    );
    volumes
        .folder
        .command("curl", &curl)
        .feed(body)
        .exits(0)
        .says("\"allowed\":true");
}

#[test]
fn after_sigterm_it_turns_unready_keeps_answering_and_finishes_what_has_begun() {
    let volumes = Volumes::new();
    let mut server = Server::start(&mut volumes.serve("--shutdown-delay 3"));
    let mut pooled = volumes.connect(&server);
    let mut slow = volumes.connect(&server);
    let body = review(&monitor("m", json!({})));
    assert!(
        validate(&mut pooled, &body)
            .unwrap()
            .headers("connection")
            .is_empty()
    );
    slow.write_all(validate_head(body.len()).as_bytes())
        .unwrap();

    server.process.signal(Signal::TERM);
    eventually("it is unready", || server.admin("/readyz").status == 503);
    assert_eq!(server.admin("/healthz").status, 200);
    assert_eq!(
        validate(&mut pooled, &body).unwrap().headers("connection"),
        ["close"]
    );
    eventually("it takes no new connections", || tcp(server.port).is_err());
    assert_eq!(
        exchange(&mut slow, &body).unwrap().json()["response"]["uid"],
        "u-1"
    );
    assert!(server.process.0.wait().unwrap().success());
}
