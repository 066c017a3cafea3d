//! Who is let in. Any web page can make a browser send requests to loopback, and so can any other user of the machine.

use std::io;
use std::net::SocketAddr;

use constant_time_eq::constant_time_eq;
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;

pub(super) struct Guard {
    /// What `Host` may be. Any other name has been pointed at loopback by someone else's DNS.
    hosts: [String; 2],
    token: String,
}

impl Guard {
    pub(super) fn new(address: SocketAddr) -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let hosts = [address.to_string(), format!("localhost:{}", address.port())];
        Ok(Self { hosts, token: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    /// The token is a folder, so that it covers the page and all that the page loads.
    pub(super) fn url(&self) -> String {
        format!("http://{}/{}/", self.hosts[0], self.token)
    }

    /// Returns the path after the token, or why the request is refused.
    pub(super) fn admit<'r>(&self, request: &'r Parts) -> Result<&'r str, &'static str> {
        let sent =
            |name| Vec::from_iter(request.headers.get_all(name).iter().map(|it| it.as_bytes()));
        let host = self.hosts.iter().find(|host| sent(HOST) == [host.as_bytes()]);
        let origin = format!("http://{}", host.ok_or("this host name is not the inspector's")?);
        if sent(ORIGIN).iter().any(|&sent| sent != origin.as_bytes()) {
            return Err("only the inspector's own page may ask");
        }
        let path = request.uri.path().strip_prefix('/').and_then(|path| path.split_once('/'));
        let path =
            path.filter(|(token, _)| constant_time_eq(token.as_bytes(), self.token.as_bytes()));
        Ok(path.ok_or("open the whole URL that the game has printed: each run has a new one")?.1)
    }
}
