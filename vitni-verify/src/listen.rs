//! The flags `--listen` and `--admin-listen`.

use std::{
    io,
    net::{TcpListener, ToSocketAddrs},
};

use crate::exit::advise;

/// Listens on an address. A port alone means this machine only.
pub(crate) fn listen(flag: &str, address: &str) -> anyhow::Result<TcpListener> {
    bind(address).map_err(|error| {
        advise(
            format_args!("cannot listen on {address}: {error}"),
            format_args!("Give {flag} a free port, such as 8080, or an address and a port."),
        )
    })
}

fn bind(address: &str) -> io::Result<TcpListener> {
    let addresses = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => ("127.0.0.1", port).to_socket_addrs()?,
        Err(_) => address.to_socket_addrs()?,
    };
    TcpListener::bind(addresses.as_slice())
}
