//! Ranges of addresses, and which of them are not on the public internet.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::error::{Error, Result};
use crate::words::quote;

/// It treats an IPv6 address that leads to an IPv4 one as that address, which `IpNet` alone does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network(IpNet);

/// After IANA's registries of special-purpose addresses. The first match counts.
const NOT_PUBLIC: &[(IpNet, &str)] = &[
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
    (IpNet::V6(Ipv6Net::new_assert(Ipv6Addr::LOCALHOST, 128)), "loopback"),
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
const NAT64: IpNet = v6(0x64, 0xff9b, 96);
const SIX_TO_FOUR: IpNet = v6(0x2002, 0, 16);

/// What kind of address it is, unless it is a public one.
pub fn special_kind(address: IpAddr) -> Option<&'static str> {
    NOT_PUBLIC.iter().find(|(network, _)| network.contains(&unwrapped(address))).map(|(_, kind)| *kind)
}

/// The IPv4 address that an IPv6 one leads to, or else the address itself.
pub fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(wrapper) if NAT64.contains(&address) => Ipv4Addr::from_bits(wrapper.to_bits() as u32).into(),
        IpAddr::V6(wrapper) if SIX_TO_FOUR.contains(&address) => {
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
        Self(unwrapped(address).into())
    }

    pub fn only_address(&self) -> Option<IpAddr> {
        (self.0.prefix_len() == self.0.max_prefix_len()).then_some(self.0.addr())
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.contains(&unwrapped(address))
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.0.contains(&other.0)
    }
}

impl FromStr for Network {
    type Err = Error;

    /// The parser of `IpNet` would refuse a bare address, brackets and spaces.
    fn from_str(typed: &str) -> Result<Self> {
        let (address, prefix) = typed.split_once('/').map_or((typed, None), |(head, tail)| (head, Some(tail)));
        let read = || {
            let address: IpAddr = address.trim().trim_matches(['[', ']']).parse().ok()?;
            let (written, canonical) = (IpNet::from(address), IpNet::from(address.to_canonical()));
            let Some(prefix) = prefix else { return Some(Self(canonical)) };
            // The prefix of an IPv4-mapped network also counts the 96 bits before the IPv4 address.
            let mapping_bits = written.max_prefix_len() - canonical.max_prefix_len();
            let prefix = prefix.trim().parse::<u8>().ok()?.checked_sub(mapping_bits)?;
            IpNet::new(canonical.addr(), prefix).ok().map(Self)
        };
        read().ok_or_else(|| {
            Error::invalid(format!("{} is not a network such as 10.0.0.0/8, fd00::/8 or 127.0.0.1", quote(typed)))
        })
    }
}

impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

const fn v4([a, b, c, d]: [u8; 4], prefix: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix))
}

const fn v6(a: u16, b: u16, prefix: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix))
}
