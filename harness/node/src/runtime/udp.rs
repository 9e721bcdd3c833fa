//! The transport that sends each message as one datagram.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    net::{SocketAddr, UdpSocket},
};

use socket2::SockRef;

use super::{Transport, explain};
use crate::Host;

/// The most that a datagram holds over IPv4.
const MAX_BYTES: usize = 65_507;
/// Room for a burst. It also lifts macOS's limit on the size of a datagram.
const BUFFER_BYTES: usize = 1 << 20;

/// The errors to which Linux converts ICMP and ICMPv6 messages, in `icmp_err_convert` and
/// `icmpv6_err_convert`.
#[cfg(unix)]
const ICMP_ERROR_CODES: &[i32] = &[
    libc::ECONNREFUSED, // Port unreachable
    libc::ENETUNREACH,  // Network unreachable or unknown
    libc::EHOSTUNREACH, // Host unreachable, packet filtered, time exceeded
    libc::EHOSTDOWN,    // Host unknown
    libc::ENOPROTOOPT,  // Protocol unreachable
    libc::EMSGSIZE,     // Fragmentation needed, packet too big
    libc::EOPNOTSUPP,   // Source route failed
    libc::EPROTO,       // Parameter problem
    libc::EACCES,       // Administratively prohibited
    #[cfg(target_os = "linux")]
    libc::ENONET, // Host isolated
    libc::ECONNRESET,   // Port unreachable, where sockets are implemented on Winsock
];

/// Winsock documents the first two for `recvfrom`. The others are its codes for the remaining
/// "destination unreachable" messages.
#[cfg(not(unix))]
const ICMP_ERROR_CODES: &[i32] = &[
    10054, // WSAECONNRESET: port unreachable
    10052, // WSAENETRESET: time exceeded
    10051, // WSAENETUNREACH
    10061, // WSAECONNREFUSED
    10064, // WSAEHOSTDOWN
    10065, // WSAEHOSTUNREACH
];

/// UDP between hosts with fixed addresses. A datagram from any other address is dropped.
///
/// Nothing is encrypted, and whoever can forge a source address can speak as that host, so use it
/// only on a network that you trust.
pub struct Udp {
    socket: tokio::net::UdpSocket,
    addresses: BTreeMap<Host, SocketAddr>,
    hosts: BTreeMap<SocketAddr, Host>,
}

impl Udp {
    /// Binds the address that `cluster` gives for `host`.
    ///
    /// # Errors
    ///
    /// If `host` is not in `cluster`, or as for [`from_socket`](Self::from_socket).
    pub fn bind(
        host: impl Into<Host>,
        cluster: impl IntoIterator<Item = (impl Into<Host>, SocketAddr)>,
    ) -> io::Result<Self> {
        let (host, addresses) = (host.into(), directory(cluster)?);
        let own = address_of(&addresses, host)?;
        let socket = UdpSocket::bind(own);
        Self::from_socket(
            socket.map_err(|error| explain(error, format!("cannot bind {own}")))?,
            addresses,
        )
    }

    /// Uses a socket that is bound already.
    ///
    /// # Errors
    ///
    /// If a host or an address appears twice, or an address is a wildcard or of the other IP version.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn from_socket(
        socket: UdpSocket,
        cluster: impl IntoIterator<Item = (impl Into<Host>, SocketAddr)>,
    ) -> io::Result<Self> {
        let (addresses, own) = (directory(cluster)?, socket.local_addr()?);
        if let Some((host, other)) = addresses.iter().find(|(_, at)| at.is_ipv4() != own.is_ipv4())
        {
            return Err(invalid(format!(
                "{own} cannot reach {host} at {other}: their IP versions differ"
            )));
        }
        socket.set_nonblocking(true)?;
        SockRef::from(&socket).set_send_buffer_size(BUFFER_BYTES)?;
        SockRef::from(&socket).set_recv_buffer_size(BUFFER_BYTES)?;
        let hosts = addresses.iter().map(|(&host, &address)| (address, host)).collect();
        Ok(Self { socket: socket.try_into()?, addresses, hosts })
    }
}

impl Transport for Udp {
    fn send(&self, to: Host, message: &[u8]) -> io::Result<()> {
        let (address, size) = (address_of(&self.addresses, to)?, message.len());
        if size > MAX_BYTES {
            return Err(invalid(format!("it takes {size} bytes, and UDP carries {MAX_BYTES}")));
        }
        // tokio's own `try_send_to` would drop messages until it has once seen the socket ready.
        if let Err(error) = SockRef::from(&self.socket).send_to(message, &address.into()) {
            tracing::warn!("lost a message to {to}: {error}");
        }
        Ok(())
    }

    async fn receive(&self) -> io::Result<(Host, Vec<u8>)> {
        // Windows fails on a datagram that does not fit, so even a stranger's longest must.
        let mut message = Vec::with_capacity(u16::MAX.into());
        loop {
            message.clear();
            match self.socket.recv_buf_from(&mut message).await {
                Ok((_, source)) => match self.hosts.get(&source) {
                    Some(&host) => return Ok((host, message)),
                    None => tracing::debug!("dropped a datagram from {source}, which is no host"),
                },
                Err(error) if is_icmp_error(&error) => {
                    tracing::debug!("an earlier datagram was not delivered: {error}");
                }
                Err(error) => return Err(error),
            }
        }
    }
}

/// Whether a receive error reports an ICMP message about an earlier datagram. The socket stays
/// usable after it.
fn is_icmp_error(error: &io::Error) -> bool {
    error.raw_os_error().is_some_and(|code| ICMP_ERROR_CODES.contains(&code))
}

fn directory(
    cluster: impl IntoIterator<Item = (impl Into<Host>, SocketAddr)>,
) -> io::Result<BTreeMap<Host, SocketAddr>> {
    let (mut addresses, mut hosts) = (BTreeMap::new(), BTreeMap::new());
    for (host, address) in cluster {
        let host = host.into();
        if address.ip().is_unspecified() || address.port() == 0 {
            return Err(invalid(format!(
                "{host} needs an address that peers can reach, not {address}"
            )));
        }
        if addresses.insert(host, address).is_some() {
            return Err(invalid(format!("{host} is listed twice")));
        }
        if let Some(other) = hosts.insert(address, host) {
            return Err(invalid(format!("{other} and {host} both have the address {address}")));
        }
    }
    Ok(addresses)
}

fn address_of(addresses: &BTreeMap<Host, SocketAddr>, host: Host) -> io::Result<SocketAddr> {
    addresses.get(&host).copied().ok_or_else(|| invalid(format!("no address is known for {host}")))
}

fn invalid(why: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, why)
}

#[cfg(test)]
#[cfg(any(windows, target_os = "linux"))]
mod tests {
    use super::{io, is_icmp_error};

    #[test]
    fn only_icmp_errors_are_ignored() {
        let (icmp_codes, fatal_codes): (&[i32], &[i32]) = if cfg!(windows) {
            (&[10052, 10054], &[10022, 10038, 10050])
        } else {
            (&[13, 64, 71, 90, 92, 95, 101, 111, 112, 113], &[9, 12, 22, 88])
        };
        let is_ignored = |&code: &i32| is_icmp_error(&io::Error::from_raw_os_error(code));
        assert!(icmp_codes.iter().all(is_ignored));
        assert!(!fatal_codes.iter().any(is_ignored));
    }
}
