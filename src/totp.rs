//! Time-based one-time codes (RFC 6238) from the `otpauth://` URIs that authenticator apps scan.

use std::time::{SystemTime, UNIX_EPOCH};

use data_encoding::BASE32_NOPAD;
use ring::hmac;
use url::Url;

const SCHEME: &str = "otpauth://";

pub struct Totp {
    /// The key as the URI has it, which is as secret as the URI.
    pub seed: String,
    key: hmac::Key,
    digits: u32,
    period: u64,
}

impl Totp {
    /// `None` for a value that is no such URI. A problem never quotes the value.
    pub fn parse(value: &str) -> Option<Result<Self, &'static str>> {
        let value = value.trim();
        value.get(..SCHEME.len())?.eq_ignore_ascii_case(SCHEME).then(|| Self::from_uri(value))
    }

    fn from_uri(uri: &str) -> Result<Self, &'static str> {
        let uri =
            Url::parse(uri).ok().filter(|uri| uri.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp")));
        let uri = uri.ok_or("it must start with otpauth://totp/")?;
        let given =
            |name: &str| Some(uri.query_pairs().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.into_owned());
        let seed = given("secret").unwrap_or_default();
        // Sites make up seeds of random letters, whose last bits may be anything.
        let mut base32 = BASE32_NOPAD.specification();
        base32.check_trailing_bits = false;
        let letters = seed.replace([' ', '-', '='], "").to_ascii_uppercase();
        let key =
            base32.encoding().expect("it is base32").decode(letters.as_bytes()).ok().filter(|key| !key.is_empty());
        let key = key.ok_or("it needs secret= and a key in base32")?;
        let algorithm = match given("algorithm").unwrap_or_default().to_ascii_uppercase().as_str() {
            "" | "SHA1" => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
            "SHA256" => hmac::HMAC_SHA256,
            "SHA512" => hmac::HMAC_SHA512,
            _ => return Err("its algorithm must be SHA1, SHA256 or SHA512"),
        };
        let digits =
            given("digits").map_or(Some(6), |digits| digits.parse().ok().filter(|digits| (6..=10).contains(digits)));
        let period = given("period").map_or(Some(30), |period| period.parse().ok().filter(|period| *period > 0));
        Ok(Self {
            seed,
            key: hmac::Key::new(algorithm, &key),
            digits: digits.ok_or("its digits must be from 6 to 10")?,
            period: period.ok_or("its period must be a number of seconds")?,
        })
    }

    pub fn code_at(&self, time: SystemTime) -> String {
        let step = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / self.period;
        let tag = hmac::sign(&self.key, &step.to_be_bytes());
        let tag = tag.as_ref();
        let start = usize::from(tag[tag.len() - 1] & 0xf);
        let number = u32::from_be_bytes(tag[start..start + 4].try_into().expect("it is four bytes")) & 0x7fff_ffff;
        format!("{:01$}", u64::from(number) % 10u64.pow(self.digits), self.digits as usize)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_codes_are_those_of_rfc_6238() {
        for (seconds, codes) in [
            (59, ["94287082", "46119246", "90693936"]),
            (1_111_111_109, ["07081804", "68084774", "25091201"]),
            (1_111_111_111, ["14050471", "67062674", "99943326"]),
            (1_234_567_890, ["89005924", "91819424", "93441116"]),
            (2_000_000_000, ["69279037", "90698825", "38618901"]),
            (20_000_000_000, ["65353130", "77737706", "47863826"]),
        ] {
            for ((algorithm, bytes), code) in [("SHA1", 20), ("SHA256", 32), ("sha512", 64)].into_iter().zip(codes) {
                let key = data_encoding::BASE32.encode(&b"1234567890".repeat(7)[..bytes]).to_lowercase();
                let uri = format!("otpauth://totp/Shop:ann?secret={key}&algorithm={algorithm}&digits=8");
                assert_eq!(
                    Totp::parse(&uri).unwrap().unwrap().code_at(UNIX_EPOCH + Duration::from_secs(seconds)),
                    code
                );
            }
        }
    }
}
