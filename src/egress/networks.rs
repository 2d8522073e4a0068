//! Ranges of addresses, and which of them are not on the public internet.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::words::quote;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    first: IpAddr,
    prefix: u32,
}

/// After IANA's registries of special-purpose addresses. The first match counts.
const NOT_PUBLIC: &[(Network, &str)] = &[
    (v4([0, 0, 0, 0], 8), "reserved"),
    (v4([10, 0, 0, 0], 8), "private"),
    (v4([100, 64, 0, 0], 10), "carrier-grade NAT"),
    (v4([127, 0, 0, 0], 8), "loopback"),
    // Azure's agent for its virtual machines, which lies in public space.
    (v4([168, 63, 129, 16], 32), "cloud metadata"),
    (v4([169, 254, 0, 0], 16), "link-local"),
    (v4([172, 16, 0, 0], 12), "private"),
    (v4([192, 0, 0, 0], 24), "reserved"),
    (v4([192, 0, 2, 0], 24), "reserved"),
    (v4([192, 88, 99, 0], 24), "reserved"),
    (v4([192, 168, 0, 0], 16), "private"),
    (v4([198, 18, 0, 0], 15), "reserved"),
    (v4([198, 51, 100, 0], 24), "reserved"),
    (v4([203, 0, 113, 0], 24), "reserved"),
    (v4([224, 0, 0, 0], 4), "multicast"),
    (v4([240, 0, 0, 0], 4), "reserved"),
    (Network { first: IpAddr::V6(Ipv6Addr::LOCALHOST), prefix: 128 }, "loopback"),
    (v6(0xfc00, 0, 7), "private"),
    (v6(0xfe80, 0, 10), "link-local"),
    (v6(0xff00, 0, 8), "multicast"),
    (v6(0x2001, 0, 23), "reserved"),
    (v6(0x2001, 0xdb8, 32), "reserved"),
    (v6(0x3fff, 0, 20), "reserved"),
    // All that is outside 2000::/3.
    (v6(0, 0, 3), "reserved"),
    (v6(0x4000, 0, 2), "reserved"),
    (v6(0x8000, 0, 1), "reserved"),
];
const NAT64: Network = v6(0x64, 0xff9b, 96);
const SIX_TO_FOUR: Network = v6(0x2002, 0, 16);

/// What kind of address it is, unless it is a public one.
pub fn special_kind(address: IpAddr) -> Option<&'static str> {
    NOT_PUBLIC.iter().find(|(network, _)| network.contains(address)).map(|(_, kind)| *kind)
}

/// The IPv4 address that an IPv6 one leads to, or else the address itself.
pub fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(wrapper) if NAT64.spans(address) => Ipv4Addr::from_bits(wrapper.to_bits() as u32).into(),
        IpAddr::V6(wrapper) if SIX_TO_FOUR.spans(address) => {
            Ipv4Addr::from_bits((wrapper.to_bits() >> 80) as u32).into()
        }
        _ => address.to_canonical(),
    }
}

impl Network {
    /// Networks with commas or white space between them.
    pub fn parse_list(typed: &str) -> Result<Vec<Self>> {
        typed.split(',').flat_map(str::split_whitespace).map(str::parse).collect()
    }

    /// The network of one address.
    pub fn of(address: IpAddr) -> Self {
        let first = unwrapped(address);
        Self { first, prefix: width(first) }
    }

    pub fn only_address(&self) -> Option<IpAddr> {
        (self.prefix == width(self.first)).then_some(self.first)
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.spans(unwrapped(address))
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.prefix <= other.prefix && self.spans(other.first)
    }

    fn spans(&self, address: IpAddr) -> bool {
        let bits = |address| match address {
            IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
            IpAddr::V6(address) => address.to_bits(),
        };
        address.is_ipv4() == self.first.is_ipv4() && (bits(address) ^ bits(self.first)).leading_zeros() >= self.prefix
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let (address, prefix) = typed.split_once('/').map_or((typed, None), |(head, tail)| (head, Some(tail)));
        let read = || {
            let address: IpAddr = address.trim().trim_matches(['[', ']']).parse().ok()?;
            let prefix = prefix.map_or(Some(width(address)), |prefix| prefix.trim().parse().ok())?;
            let free_bits = width(address).checked_sub(prefix)?;
            let first = address.to_canonical();
            Some(Self { first, prefix: width(first).checked_sub(free_bits)? })
        };
        read().ok_or_else(|| {
            Error::invalid(format!("{} is not a network such as 10.0.0.0/8, fd00::/8 or 127.0.0.1", quote(typed)))
        })
    }
}

impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.first, self.prefix)
    }
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
}

const fn v4([a, b, c, d]: [u8; 4], prefix: u32) -> Network {
    Network { first: IpAddr::V4(Ipv4Addr::new(a, b, c, d)), prefix }
}

const fn v6(a: u16, b: u16, prefix: u32) -> Network {
    Network { first: IpAddr::V6(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0)), prefix }
}
