//! Live episodes over HTTP, and each episode's tools over MCP. docs/episodes.md states the protocol.
//!
//! ```text
//! guard (who may ask) -> http | mcp -> hosts (threads that own episodes) -> schedule (what is unplayed) -> journal
//! ```

mod guard;
mod hosts;
mod http;
mod mcp;
mod refusal;
mod schedule;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;

use self::guard::Guard;
use self::hosts::Hosts;
pub use self::schedule::Schedule;
use crate::base::error::{Error, Result};
use crate::eval::episode::Stage;

/// A port that has been taken, and who may use it.
pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// `names` are others that clients may reach it by. Off loopback there must be a `token`.
    pub fn bind(host: &str, port: u16, names: &[String], token: Option<String>) -> Result<Self> {
        let host = host.trim().trim_start_matches('[').trim_end_matches(']');
        let found = (host, port).to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
        let Some(address) = found else {
            return Err(Error::new(format!("`{host}` is not an address")).cure("give `--host` one such as 127.0.0.1"));
        };
        let guard = Guard::new(address.ip(), names.iter().map(String::as_str).chain([host]), token)?;
        let listener = TcpListener::bind(address).map_err(|error| {
            Error::new(format!("cannot listen on {address}: {error}")).cure("`--port 0` takes any port that is free")
        })?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, guard })
    }

    /// Where a client on this machine finds it.
    pub fn url(&self) -> Result<String> {
        let mut address = self.listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        Ok(format!("http://{address}"))
    }

    /// Serves until a signal ends the process, or an episode cannot be saved. An episode expires once it is `idle`.
    pub fn run(self, stage: Stage, schedule: Schedule, idle: Duration) -> Result<()> {
        let Self { listener, guard } = self;
        let (alarm, mut failures) = tokio::sync::mpsc::unbounded_channel();
        let hosts = Arc::new(Hosts::start(stage, schedule, idle, alarm)?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        runtime.spawn(axum::serve(listener, http::router(guard, hosts)).into_future());
        runtime.block_on(failures.recv()).map_or(Ok(()), Err)
    }
}
