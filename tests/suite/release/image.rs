//! The OCI image archive.

use super::*;

/// The path of the blob that an OCI descriptor refers to, which must have the descriptor's digest and size.
fn blob(folder: &Folder, descriptor: &Value) -> String {
    let digest = descriptor["digest"].as_str().unwrap();
    let path = format!("blobs/{}", digest.replace(':', "/"));
    assert_eq!(digest, format!("sha256:{}", sha256(folder, &path)));
    assert_eq!(
        descriptor["size"],
        folder.path(&path).metadata().unwrap().len()
    );
    path
}

#[test]
#[ignore = "needs jq"]
fn the_image_has_the_binary_and_the_licences_and_runs_as_no_root() {
    let folder = release_of_stand_in("image");
    let unpack = format!("-xf dist/{}", image_name());
    folder.command("tar", &unpack).run().exits(0);
    let read_json = |path: &str| serde_json::from_str::<Value>(&folder.read(path)).unwrap();

    let index = read_json("index.json");
    let entry = &index["manifests"][0];
    assert_eq!(
        entry["annotations"]["org.opencontainers.image.ref.name"],
        VERSION
    );
    let manifest = read_json(&blob(&folder, entry));
    let config = read_json(&blob(&folder, &manifest["config"]));
    let settings = json!({
        "User": "65532:65532", "Entrypoint": ["/riskgate"], "ExposedPorts": {"8443/tcp": {}, "9090/tcp": {}},
    });
    assert_eq!(config["config"], settings);
    assert_eq!(config["architecture"], architecture());

    let layer = blob(&folder, &manifest["layers"][0]);
    fs::copy(folder.path(&layer), folder.path("layer.tar.gz")).unwrap();
    folder.command("gzip", "-d layer.tar.gz").run().exits(0);
    let unpacked_digest = format!("sha256:{}", sha256(&folder, "layer.tar"));
    assert_eq!(config["rootfs"]["diff_ids"], json!([unpacked_digest]));

    // User 65532 owns nothing in the image, so it needs the rights that everyone has.
    let listing = folder
        .command("tar", "-tvf layer.tar")
        .run()
        .exits(0)
        .stdout;
    let mut members = Vec::new();
    for line in listing.lines() {
        let columns: Vec<&str> = line.split_whitespace().collect();
        members.push(format!("{} {}", columns[0], columns[columns.len() - 1]));
    }
    assert_eq!(
        members,
        [
            "drwxr-xr-x ./",
            "-rw-r--r-- ./LICENSE",
            "-rw-r--r-- ./NOTICES",
            "-rwxr-xr-x ./riskgate"
        ]
    );
    let notices = folder.command("tar", "-xOf layer.tar ./NOTICES").run();
    super::files::assert_names_what_is_linked(&notices.exits(0).stdout);
    let packed = folder
        .command("tar", "-xOf layer.tar ./riskgate")
        .run()
        .exits(0);
    assert_eq!(packed.stdout, folder.read("stand-in"));
}
