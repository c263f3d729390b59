//! Which proxy a request goes through, by kubectl's rules. kube's own would send `a.example.com` through a proxy
//! although `NO_PROXY` lists `example.com`.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use ipnet::IpNet;

use super::variable;

/// The kubeconfig's `proxy_url` if it has one, whatever `NO_PROXY` says. Otherwise the environment decides.
///
/// No error quotes the URL, which may hold a password.
pub(super) fn choose(proxy_url: Option<String>, server: &Uri) -> Result<Option<Uri>> {
    let names = match server.scheme_str() {
        Some("https") => ["HTTPS_PROXY", "https_proxy"],
        _ => ["HTTP_PROXY", "http_proxy"],
    };
    let no_proxy = variable(&["NO_PROXY", "no_proxy"]).unwrap_or_default();
    let from_environment = variable(&names).filter(|_| !is_exempt(server, &no_proxy));
    let Some(mut url) = proxy_url.or(from_environment) else {
        return Ok(None);
    };
    if !url.contains("://") {
        url.insert_str(0, "http://");
    }
    let url: Uri = url.parse().context("the proxy is no URL")?;
    ensure!(
        matches!(
            url.scheme_str(),
            Some("http" | "https" | "socks5" | "socks5h")
        ),
        "the proxy's scheme must be http, https or socks5"
    );
    Ok(Some(url))
}

pub(super) fn without_login(proxy: &Uri) -> String {
    let authority = proxy.authority().map_or("", |authority| authority.as_str());
    let address = authority.rsplit('@').next().unwrap_or_default();
    format!("{}://{address}", proxy.scheme_str().unwrap_or_default())
}

/// Whether `target` is reached directly: this machine always is, and so is whatever `no_proxy` lists.
fn is_exempt(target: &Uri, no_proxy: &str) -> bool {
    let host = target.host().unwrap_or_default().trim_matches(['[', ']']);
    let address = host.parse::<IpAddr>().ok().map(|ip| ip.to_canonical());
    if host == "localhost" || address.is_some_and(|address| address.is_loopback()) {
        return true;
    }
    let port = match target.port_u16() {
        Some(port) => port,
        None if target.scheme_str() == Some("https") => 443,
        None => 80,
    };
    let host = host.to_ascii_lowercase();
    let no_proxy = no_proxy.to_ascii_lowercase();
    no_proxy.split(',').map(str::trim).any(|entry| {
        if entry == "*" {
            return true;
        }
        match address {
            Some(address) => covers_address(entry, SocketAddr::new(address, port)),
            None => covers_name(entry, &host, port),
        }
    })
}

/// `entry` may be a CIDR range, an address, or an address and port.
fn covers_address(entry: &str, target: SocketAddr) -> bool {
    if let Ok(range) = entry.parse::<IpNet>() {
        range.contains(&target.ip())
    } else if let Ok(address) = entry.parse::<IpAddr>() {
        address == target.ip()
    } else {
        entry.parse() == Ok(target)
    }
}

/// `example.com` covers that name and all below it. `.example.com` and `*.example.com` cover only those below it.
fn covers_name(entry: &str, host: &str, port: u16) -> bool {
    let domain = match entry.rsplit_once(':') {
        Some((domain, entry_port)) if entry_port.parse() == Ok(port) => domain,
        Some(_) => return false,
        None => entry,
    };
    if domain.is_empty() {
        return false;
    }
    match domain.strip_prefix("*.").or(domain.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => host == domain || host.ends_with(&format!(".{domain}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        let table = [
            ("https://api.example.com", "", false),
            ("https://api.example.com", "example.com", true),
            ("https://api.example.com", "API.Example.com", true),
            ("https://api.example.com", ".example.com", true),
            ("https://api.example.com", "*.example.com", true),
            ("https://api.example.com", "ample.com", false),
            ("https://api.example.com", "other, ,example.com,", true),
            ("https://api.example.com", "other example.com", false),
            ("https://api.example.com", "other,*", true),
            ("https://api.example.com", "example.com:443", true),
            ("https://api.example.com:6443", "example.com:443", false),
            ("https://example.com", ".example.com", false),
            ("https://10.1.2.3:6443", "10.0.0.0/8", true),
            ("https://10.1.2.3:6443", "10.1.2.3:6443", true),
            ("https://10.1.2.3:6443", "10.1.2.3:443", false),
            ("https://10.1.2.3:6443", "10.*,.3,<local>", false),
            ("https://[fd00::1]:6443", "fd00::/8", true),
            ("https://[fd00::1]:6443", "fd00::1", true),
            ("https://[fd00::1]:6443", "[fd00::1]:6443", true),
            ("https://localhost:6443", "", true),
            ("https://127.0.0.2:6443", "", true),
            ("https://[::1]:6443", "", true),
        ];
        for (target, no_proxy, expected) in table {
            assert_eq!(
                is_exempt(&target.parse().unwrap(), no_proxy),
                expected,
                "{target} with NO_PROXY={no_proxy}"
            );
        }
    }

    #[test]
    fn a_proxy_is_shown_without_its_login() {
        let server = Uri::from_static("https://api.example");
        for (text, expected) in [
            ("kim:secret@proxy:3128", "http://proxy:3128"),
            ("socks5://[::1]:1080/", "socks5://[::1]:1080"),
        ] {
            let proxy = choose(Some(text.to_owned()), &server).unwrap().unwrap();
            assert_eq!(without_login(&proxy), expected);
        }
    }
}
