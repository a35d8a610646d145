//! How a server is reached: through which proxy, and on whose word its certificate is trusted.

use std::net::IpAddr;
use std::path::Path;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Proxy, ProxyProtocol};

use crate::base::error::{Error, Result};

/// Trusts Mozilla's authorities, the system's, and those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
pub fn tls() -> Result<TlsConfig> {
    if let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) {
        let named = rustls_native_certs::load_certs_from_paths(Some(Path::new(&file)), None);
        if named.certs.is_empty() {
            let why = named.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
            return Err(Error::new(format!("SSL_CERT_FILE names {}, which gives no certificate{why}", file.display()))
                .cure("name a PEM file, or unset the variable"));
        }
    }
    // Where a variable is set, the first gives only what it names.
    let mut found = rustls_native_certs::load_native_certs().certs;
    for folder in openssl_probe::candidate_cert_dirs() {
        found.extend(rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
    }
    let roots = found.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    let roots = RootCerts::from(roots.map(|root| Certificate::from_der(root).to_owned()));
    Ok(TlsConfig::builder().root_certs(roots).build())
}

/// The proxy for an address, by curl's reading of the variables. ureq's own takes no notice of the scheme.
pub fn proxy(uri: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<Proxy> {
    let set = |name: &str| {
        [name.to_owned(), name.to_uppercase()].iter().filter_map(|name| variable(name)).find(|v| !v.trim().is_empty())
    };
    let (scheme, host) = (uri.scheme_str()?, bare(uri.host()?));
    let port = uri.port_u16().unwrap_or(if scheme == "https" { 443 } else { 80 });
    let exempt = set("no_proxy").unwrap_or_default();
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if is_local || exempt.split([',', ' ', '\t']).any(|entry| covers(entry, &host, port)) {
        return None;
    }
    let proxy = Proxy::new(set(&format!("{scheme}_proxy")).or_else(|| set("all_proxy"))?.trim()).ok()?;
    matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https).then_some(proxy)
}

fn bare(host: &str) -> String {
    host.trim_matches(['[', ']', '.']).to_lowercase()
}

/// An entry of `NO_PROXY` is a domain with all that lies under it, an address, a network, or a start and `*`.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if let Some((network, length)) = entry.split_once('/') {
        let differing = match (network.parse(), host.parse()) {
            (Ok(IpAddr::V4(network)), Ok(IpAddr::V4(host))) => (network.to_bits() ^ host.to_bits()).leading_zeros(),
            (Ok(IpAddr::V6(network)), Ok(IpAddr::V6(host))) => (network.to_bits() ^ host.to_bits()).leading_zeros(),
            _ => return false,
        };
        return length.parse().is_ok_and(|length: u32| differing >= length);
    }
    if let Some(start) = entry.strip_suffix('*') {
        return host.starts_with(&start.to_lowercase());
    }
    let name = bare(entry.strip_suffix(&format!(":{port}")).unwrap_or(entry).trim_start_matches('*'));
    !name.is_empty() && host.strip_suffix(&name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string());
        proxy(&url.parse().unwrap(), variable).map(|proxy| proxy.host().to_owned())
    }

    #[test]
    fn each_scheme_has_its_own_proxy() {
        let variables = [("HTTPS_PROXY", "http://secure:1"), ("http_proxy", "plain:2"), ("ALL_PROXY", "http://any:3")];
        assert_eq!(chosen("https://b", &variables).unwrap(), "secure");
        assert_eq!(chosen("http://b", &variables).unwrap(), "plain");
        assert_eq!(chosen("http://b", &variables[2..]).unwrap(), "any");
        assert_eq!((chosen("http://b", &variables[..1]), chosen("https://b", &variables[1..2])), (None, None));
        assert_eq!((chosen("http://localhost:1", &variables), chosen("http://[::1]", &variables)), (None, None));
    }

    #[test]
    fn no_proxy_is_read_as_people_write_it() {
        let is_direct = |url, entries| chosen(url, &[("ALL_PROXY", "p:1"), ("NO_PROXY", entries)]).is_none();
        for entries in ["a, b.test", "a b.test", "B.TEST,", ".b.test", "*.test", "test", "b.test:80", "*"] {
            assert!(is_direct("http://b.test", entries), "{entries}");
        }
        for entries in ["", "a,", "est", "a.b.test", "b.test:81", "10.0.0.0/8"] {
            assert!(!is_direct("http://b.test", entries), "{entries}");
        }
        assert!(is_direct("http://192.0.2.7", "192.0.2.0/24") && !is_direct("http://192.0.2.7", "192.0.2.128/25"));
    }
}
