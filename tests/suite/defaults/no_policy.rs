//! Nothing is judged by a policy that its user did not give.

use super::*;

const ADVICE: &str = "there is no policy to judge by; give --policy FILE or set RISKGATE_POLICY";

fn run(folder: &Folder, arguments: &str) -> Ran {
    folder.command(BINARY, arguments).run_with_no_policy()
}

#[test]
fn a_command_with_a_monitor_to_judge_says_how_to_get_a_policy() {
    let folder = repository(&with_the_recall());
    folder.write("site/m.json", on_model("bad").to_string());
    for command in [
        "check site",
        "diff --base HEAD",
        "audit site",
        "fleet site",
        "exposure site",
    ] {
        let ran = run(&folder, command).exits(2).says(ADVICE);
        assert_eq!(ran.stdout, "", "{command}");
    }
    folder.git("rm --force site/m.json");
    folder.write("site/other.json", deployment("other", "v1").to_string());
    run(&folder, "check site --base HEAD").exits(2).says(ADVICE);

    let case = json!({"name": "a", "object": on_model("bad"), "expect": {"allowed": false, "rules": ["release-recalled"]}});
    folder.write("cases.json", json!({"cases": [case]}).to_string());
    run(&folder, "policy test cases.json")
        .exits(2)
        .says("there is no policy to test");
    let mut with_the_variable = folder.command(BINARY, "policy test cases.json");
    with_the_variable
        .env("RISKGATE_POLICY", "policy.yaml")
        .run()
        .exits(0);
}

#[test]
fn a_command_with_nothing_to_judge_needs_none() {
    let folder = repository(&with_the_recall());
    folder.write("site/other.json", deployment("other", "v1").to_string());
    run(&folder, "diff --base HEAD")
        .exits(2)
        .says("there is no policy to judge by");
    folder.edit("site/other.json", "samd.tirosh.ai", "example.com");
    run(&folder, "diff --base HEAD").exits(0).says("1 changed");
    for command in [
        "check site/other.json --allow-empty",
        "reconcile site/m.json",
        "tree app.json",
    ] {
        run(&folder, command).omits("policy to judge by");
    }
    riskgate("history --log examples/fleet/riskgate.log")
        .run_with_no_policy()
        .exits(0);
}

#[test]
fn only_the_demo_serves_without_one() {
    let volumes = Volumes::new();
    volumes
        .serve("")
        .run_with_no_policy()
        .exits(2)
        .says("the webhook needs a policy");
    let demo = Server::start(&mut volumes.folder.command(BINARY, "serve --demo"));
    assert_eq!(demo.metric("policy_info{name=\"demo\""), Some(1.0));
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_command_that_reads_a_cluster_takes_the_policy_in_force() {
    let cluster = Cluster::with_policy(&with_the_recall(), "");
    cluster.folder.write("m.json", on_model("bad").to_string());
    let run = |arguments: &str| cluster.tool(BINARY, arguments).run_with_no_policy();
    for command in ["check m.json --live", "audit"] {
        run(command)
            .exits(2)
            .says("no ThresholdPolicy is in force in this cluster");
    }

    let _server = cluster.start_replica("");
    let draft = before_the_recall().replace(POLICY_NAME, "draft");
    cluster.kubectl("create -f -").feed(draft).exits(0);
    cluster.create(MONITORS, &on_model("model-1"));
    cluster.run_workload(&confirming_deployment("m", "v1"));
    cluster.await_reason("m", "InSync");
    run("check m.json --live")
        .exits(1)
        .says("recalled by CAPA-1");
    for command in ["audit", "fleet --live"] {
        run(command)
            .exits(0)
            .says("against policy hospital-at-home");
    }
    run("exposure --live")
        .exits(0)
        .says("No site is exposed to CAPA-1");

    cluster.folder.write("older.yaml", before_the_recall());
    run("check m.json older.yaml --live")
        .exits(1)
        .says("error[recall-dropped]");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn clusters_with_different_policies_are_not_judged_by_one_of_them() {
    let clusters =
        [with_the_recall(), before_the_recall()].map(|policy| Cluster::with_policy(&policy, ""));
    let _servers = clusters.each_ref().map(|cluster| cluster.start_replica(""));
    let kubeconfigs = [("a", &clusters[0]), ("b", &clusters[1])].map(|(name, cluster)| {
        cluster
            .kubectl("wait --for=condition=Ready thresholdpolicy --all")
            .run()
            .exits(0);
        let mut config = cluster
            .kubectl("config view --raw --flatten -o json")
            .run()
            .exits(0)
            .json();
        for list in ["clusters", "users", "contexts"] {
            config[list][0]["name"] = name.into();
        }
        config["contexts"][0]["context"] = json!({"cluster": name, "user": name});
        cluster.folder.write("named", config.to_string())
    });
    riskgate("fleet --live --context a --context b --allow-empty")
        .env("KUBECONFIG", kubeconfigs.join(":"))
        .run_with_no_policy()
        .exits(2)
        .says("context a and context b have different policies in force");
}
