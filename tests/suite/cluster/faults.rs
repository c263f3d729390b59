//! What happens to writes while things around the webhook change or break.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustix::process::Signal;

use crate::support::*;

/// Runs `scenario` while requests stream through the API server, and fails if any of those does.
/// `scenario` is given a function that waits until twenty more requests have passed.
fn under_load(cluster: &Cluster, scenario: impl FnOnce(&dyn Fn())) {
    /// Ends the streams of requests, also when the scenario panics.
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let (stopped, passed) = (AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let _stop = Stop(&stopped);
        let stream = || {
            while !stopped.load(Relaxed) {
                let warnings = cluster.dry_run(&monitor("steady", json!({}))).unwrap();
                assert!(warnings.contains("predicted Ready"), "{warnings}");
                passed.fetch_add(1, Relaxed);
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        };
        let streams = [scope.spawn(stream), scope.spawn(stream)];
        scenario(&|| {
            let goal = passed.load(Relaxed) + 20;
            eventually("more requests have passed", || {
                passed.load(Relaxed) > goal || streams.iter().any(|stream| stream.is_finished())
            });
        });
    });
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn no_request_fails_across_certificate_and_policy_swaps() {
    let volumes = Volumes::new();
    let cluster = Cluster::with_own_secret(&volumes, "");
    let server = cluster.start_replica("");
    let set_secret = |certificate: &str, key: &str| {
        cluster.patch(
            "/api/v1/namespaces/riskgate/secrets/own",
            json!({"stringData": {"tls.crt": certificate, "tls.key": key}}),
        );
        cluster.sync_volumes();
    };
    under_load(&cluster, |let_requests_pass| {
        let leaves = [(); 3].map(|()| volumes.authority.leaf());
        for leaf in &leaves {
            set_secret(&leaf.certificate, &leaf.key);
            eventually("a new handshake shows the new certificate", || {
                served_certificate(&volumes.connect(&server)) == leaf.der
            });
            let_requests_pass();
        }
        set_secret(&leaves[0].certificate, &leaves[1].key);
        server.await_metric("reload_failing{what=\"certificate\"}", 1.0);
        assert_eq!(served_certificate(&volumes.connect(&server)), leaves[2].der);
        server.await_error("does not match");

        let strict = || {
            cluster
                .dry_run(&monitor("m", json!({"highRiskThreshold": 0.9})))
                .is_err_and(|refusal| refusal.contains("above the maximum 0.85"))
        };
        assert!(!strict());
        cluster.set_policy(&policy("strict", 0.85));
        eventually("the new policy decides", strict);
        cluster
            .replace_policy("", "spec: {chanels: {}}")
            .exits(1)
            .says("did you mean channels?");
        assert!(strict(), "the last good policy should stay in force");
        let_requests_pass();
    });
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn no_request_fails_across_a_renewal_and_a_replica_leaving() {
    let cluster = Cluster::with_chart("");
    let flags = "--tls-lifetime 18s --shutdown-delay 3";
    let mut first = cluster.start_replica(flags);
    let second = Server::start(&mut cluster.container(cluster.port, flags));
    under_load(&cluster, |let_requests_pass| {
        let served = |replica: &Server| {
            served_certificate(
                &tls(replica.port, "riskgate.riskgate.svc", &cluster.ca_bundle()).unwrap(),
            )
        };
        let original = served(&first);
        eventually("both serve one renewed certificate", || {
            served(&first) != original && served(&first) == served(&second)
        });

        first.process.signal(Signal::TERM);
        eventually("the first is unready", || {
            first.admin("/readyz").status == 503
        });
        cluster.service.point_at(second.port);
        assert!(first.process.0.wait().unwrap().success());
        let_requests_pass();
    });
    eventually(
        "the second has logged the requests that it took over",
        || second.logged("decision").len() >= 20,
    );
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn cut_off_from_the_api_server_it_admits_nothing_clinical_and_recovers() {
    let (cluster, network) = (Cluster::with_chart(UNGUARDED), Relay::new());
    cluster.run_workload(&deployment("m", "v1"));
    cluster.sync_volumes();
    network.point_at(cluster.port);
    let server =
        Server::start(&mut cluster.container(network.port, "--stale-after 8 --lease-duration 4"));
    cluster.route_to(&server);
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster.await_reason("m", "InSync");
    let twin = |spec| annotated(monitor("twin", spec), "runtime-workload-name", "m");

    network.cut();
    cluster.set_image("m", "v2");
    let relabel = || {
        cluster
            .kubectl("label riskmonitor m a=b --dry-run=server")
            .run()
            .exits(0)
    };
    eventually("the prediction turns Unknown", || {
        let ran = relabel();
        ran.mentions("Ready=Unknown") && ran.mentions("cut off from the API server")
    });
    eventually("a create is refused", || {
        let answer = cluster.dry_run(&twin(json!({})));
        answer.is_err_and(|refusal| refusal.contains("has not heard from the API server"))
    });
    assert_eq!(server.admin("/readyz").status, 200);
    assert_eq!(server.metric("cache_current"), Some(0.0));
    assert_eq!(server.await_log("no longer the leader").len(), 1);

    network.point_at(cluster.port);
    eventually("the cache has caught up", || {
        let answer = cluster.dry_run(&twin(json!({})));
        answer.is_ok_and(|warnings| warnings.contains("running v2, desired v1"))
    });
    cluster.await_reason("m", "RuntimeDrift");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn with_the_webhook_down_a_spec_change_is_refused_and_a_finalizer_can_be_removed() {
    let cluster = Cluster::with_chart("--set live=false,controller=false");
    let server = cluster.start_replica("");
    cluster.create(
        MONITORS,
        &patched(
            monitor("m", json!({})),
            json!({"metadata": {"finalizers": ["example.com/hold"]}}),
        ),
    );
    cluster
        .kubectl("delete riskmonitor m --wait=false")
        .run()
        .exits(0);
    drop(server);
    let patch = |patch: Value| {
        cluster
            .kubectl("patch riskmonitor m --type=merge -p")
            .arg(patch.to_string())
            .run()
    };
    let spec_change = || {
        patch(json!({"spec": {"highRiskThreshold": 0.81}}))
            .exits(1)
            .says("failed calling webhook")
    };
    spec_change();
    patch(json!({"metadata": {"finalizers": null}})).exits(0);
    cluster
        .kubectl("get riskmonitor m")
        .run()
        .exits(1)
        .says("NotFound");
}
