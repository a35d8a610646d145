//! Who may ask. A web page must not reach the server through its visitor's browser, by address or by a rebound name.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use sha2::{Digest, Sha256};

use super::refusal::{Served, refuse};
use crate::base::error::{Error, Result};

pub struct Guard {
    is_on_loopback: bool,
    names: Vec<String>,
    token: Option<String>,
}

impl Guard {
    pub fn new<'n>(address: IpAddr, names: impl Iterator<Item = &'n str>, token: Option<String>) -> Result<Self> {
        let is_on_loopback = address.to_canonical().is_loopback();
        if !is_on_loopback && token.is_none() {
            return Err(Error::new(format!("other machines could reach {address}, so a token is needed"))
                .cure("set TURNSMITH_TOKEN to a long random text, and send it as `Authorization: Bearer TOKEN`"));
        }
        if token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            let error = Error::new("TURNSMITH_TOKEN holds a space, or a character that a header cannot carry");
            return Err(error.cure("set it to letters and digits"));
        }
        let bare = |name: &str| name.parse::<Authority>().map_or(name.to_owned(), |found| found.host().to_owned());
        Ok(Self { is_on_loopback, names: names.map(bare).collect(), token })
    }

    /// Returns the host and port by which the client knows the server.
    pub fn admit(&self, headers: &HeaderMap) -> Served<Authority> {
        let hosts: Vec<&HeaderValue> = headers.get_all(header::HOST).iter().collect();
        let host = if let [host] = hosts[..] { host.to_str().ok().and_then(authority) } else { None };
        let Some(host) = host.filter(|host| self.is_own(host)) else {
            return refuse(StatusCode::FORBIDDEN, "`Host` is not a name of this server: `--allow-host NAME` adds one");
        };
        if !headers.get_all(header::ORIGIN).iter().all(|origin| is_same_origin(origin, &host)) {
            return refuse(StatusCode::FORBIDDEN, "a request from another `Origin` is refused");
        }
        if self.token.as_ref().is_some_and(|token| !bears(headers, token)) {
            return refuse(
                StatusCode::UNAUTHORIZED,
                "send the server's TURNSMITH_TOKEN as `Authorization: Bearer TOKEN`",
            );
        }
        Ok(host)
    }

    /// Only a name can be rebound, so off loopback any address will do.
    fn is_own(&self, host: &Authority) -> bool {
        is_loopback(host)
            || (!self.is_on_loopback && address(host).is_some())
            || self.names.iter().any(|name| name.eq_ignore_ascii_case(host.host()))
    }
}

fn authority(text: &str) -> Option<Authority> {
    text.parse().ok().filter(|_| !text.contains('@'))
}

fn address(host: &Authority) -> Option<IpAddr> {
    host.host().trim_start_matches('[').trim_end_matches(']').parse().ok()
}

fn is_loopback(host: &Authority) -> bool {
    host.host().eq_ignore_ascii_case("localhost") || address(host).is_some_and(|ip| ip.to_canonical().is_loopback())
}

fn is_same_origin(origin: &HeaderValue, host: &Authority) -> bool {
    let origin = origin.to_str().ok().and_then(|text| authority(text.split_once("://")?.1));
    origin.is_some_and(|origin| {
        origin == *host || (is_loopback(&origin) && is_loopback(host) && origin.port_u16() == host.port_u16())
    })
}

/// Digests are compared, so that the time taken tells nothing of the token.
fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    given.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && Sha256::digest(given.trim()) == Sha256::digest(token)
    })
}
