//! The `oidc` auth-provider. ServiceAccount tokens stand in for id-tokens, as both are JWTs.

use super::comparison::*;
use crate::support::*;

/// Its claims are `{"exp":1}`.
const EXPIRED: &str = "e30.eyJleHAiOjF9.c2ln";

#[test]
#[ignore = "needs a control plane"]
fn a_valid_token_is_presented_and_any_other_names_the_remedy() {
    let site = Site::shared();
    let case = |name, id_token: Value| {
        let config = json!({"idp-issuer-url": "http://127.0.0.1:1", "client-id": "riskgate", "refresh-token": "secret-word"});
        let provider =
            json!({"name": "oidc", "config": patched(config, json!({"id-token": id_token}))});
        site.with_user(name, json!({"auth-provider": provider}))
    };
    let valid = case("valid", site.lee_token.clone().into());
    valid.kubectl_gives(&asks_as(LEE));
    valid.riskgate_gives(&asks_as(LEE));

    for (name, id_token) in [
        ("expired", json!(EXPIRED)),
        ("missing", json!(null)),
        ("no JWT", json!("secret-word")),
    ] {
        let attempt = case(name, id_token).riskgate_gives(&Outcome::Failed);
        assert!(
            attempt.folder.read("kube/config").contains("secret-word"),
            "{name}: the refresh token is gone"
        );
        attempt
            .ran
            .says("run any kubectl command")
            .omits("secret-word");
    }
}
