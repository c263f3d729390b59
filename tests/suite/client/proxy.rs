//! Proxy settings.
//!
//! Go never proxies `localhost` or 127.0.0.1 on the environment's word. It does proxy `0.0.0.0` and `LocalHost`, which
//! without a proxy also lead to this machine. So with those both answers can be seen, and no name is looked up in DNS.

use super::comparison::*;
use super::proxy_server::ProxyServer;
use crate::support::*;

fn at_host<'a>(site: &'a Site, name: &str, host: &str, proxy_url: &str) -> Case<'a> {
    let cluster = json!({
        "server": format!("https://{host}:{}", site.cluster.port),
        "tls-server-name": "127.0.0.1",
        "proxy-url": proxy_url,
    });
    site.with_cluster(name, cluster)
}

/// Both must reach the API server, through `tunnel` or else directly.
#[track_caller]
fn agree(case: &Case<'_>, proxy: &ProxyServer, tunnel: Option<&str>) {
    case.kubectl_gives(&asks_as(KIM));
    assert_eq!(
        proxy.take_tunnels(),
        tunnel.as_slice(),
        "{}: kubectl",
        case.name
    );
    case.riskgate_gives(&asks_as(KIM));
    assert_eq!(
        proxy.take_tunnels(),
        tunnel.as_slice(),
        "{}: riskgate",
        case.name
    );
}

#[test]
#[ignore = "needs a control plane"]
fn a_proxy_url_in_the_kubeconfig_is_always_used() {
    let site = Site::shared();
    let (plain, tls) = (
        ProxyServer::new(&site),
        ProxyServer::with_tls(&site, "server"),
    );
    let table = [
        (&plain, "http://", "127.0.0.1", "http 127.0.0.1"),
        (
            &plain,
            "http://kim:p%40ss@",
            "LocalHost",
            "http kim:p@ss@LocalHost",
        ),
        (&tls, "https://", "127.0.0.1", "http 127.0.0.1"),
        (&plain, "socks5://", "127.0.0.1", "socks5 127.0.0.1"),
        (&plain, "socks5://", "localhost", "socks5 localhost"),
    ];
    for (proxy, start, host, tunnel) in table {
        let url = format!("{start}127.0.0.1:{}", proxy.port);
        let case = at_host(&site, &url, host, &url).env("NO_PROXY", "*");
        agree(&case, proxy, Some(tunnel));
    }

    at_host(&site, "ftp", "127.0.0.1", "ftp://kim:secret-word@127.0.0.1")
        .both_fail("proxy's scheme must be http, https or socks5")
        .omits("secret-word");
    let port = plain.port;
    drop(plain);
    let url = format!("http://kim:secret-word@127.0.0.1:{port}");
    at_host(&site, "a proxy that is down", "127.0.0.1", &url)
        .both_fail(&format!("(through the proxy http://127.0.0.1:{port})"))
        .omits("secret-word");
}

#[test]
#[ignore = "needs a control plane"]
fn only_https_proxy_applies_to_an_https_server_and_never_to_loopback() {
    let site = Site::shared();
    let proxy = ProxyServer::new(&site);
    let table = [
        ("HTTPS_PROXY", "http://", "0.0.0.0", Some("http 0.0.0.0")),
        ("https_proxy", "", "0.0.0.0", Some("http 0.0.0.0")),
        (
            "HTTPS_PROXY",
            "kim:pw@",
            "0.0.0.0",
            Some("http kim:pw@0.0.0.0"),
        ),
        (
            "HTTPS_PROXY",
            "socks5h://",
            "LocalHost",
            Some("socks5 LocalHost"),
        ),
        ("HTTP_PROXY", "http://", "0.0.0.0", None),
        ("ALL_PROXY", "http://", "0.0.0.0", None),
        ("HTTPS_PROXY", "http://", "127.0.0.1", None),
        ("HTTPS_PROXY", "http://", "localhost", None),
    ];
    for (variable, start, host, tunnel) in table {
        let url = format!("{start}127.0.0.1:{}", proxy.port);
        let name = format!("{host} with {variable}={url}");
        agree(
            &at_host(&site, &name, host, "").env(variable, &url),
            &proxy,
            tunnel,
        );
    }
}

#[test]
#[ignore = "needs a control plane"]
fn no_proxy_exempts_what_it_exempts_for_kubectl() {
    let site = Site::shared();
    let proxy = ProxyServer::new(&site);
    let port = site.cluster.port;
    let table = [
        ("0.0.0.0", "0.0.0.0", true),
        ("0.0.0.0", "10.0.0.0/8, 0.0.0.0/24", true),
        ("0.0.0.0", &format!("0.0.0.0:{port}"), true),
        ("0.0.0.0", "*", true),
        ("0.0.0.0", "0.0.0.0:1", false),
        ("0.0.0.0", "0.*,.0,10.0.0.0/8", false),
        ("LocalHost", "LOCALHOST", true),
        ("LocalHost", &format!("localhost:{port}"), true),
        (
            "LocalHost",
            ".localhost,*.localhost,host,localhost:1",
            false,
        ),
    ];
    for (host, no_proxy, is_exempt) in table {
        let case = at_host(&site, &format!("{host} with no_proxy={no_proxy}"), host, "")
            .env("HTTPS_PROXY", &format!("http://127.0.0.1:{}", proxy.port))
            .env("no_proxy", no_proxy);
        let tunnel = format!("http {host}");
        agree(&case, &proxy, (!is_exempt).then_some(&tunnel));
    }
    at_host(&site, "an empty entry", "0.0.0.0", "")
        .env("HTTPS_PROXY", &format!("http://127.0.0.1:{}", proxy.port))
        .env("NO_PROXY", "0.0.0.0,")
        .riskgate_gives(&Outcome::Failed)
        .ran
        .says("NO_PROXY has an entry that is empty");
}
