//! The subject alternative names of a client certificate.

use std::net::IpAddr;

use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

/// Names must match whole: a wildcard in the certificate stands only for itself.
pub fn holds_any(der: &[u8], allowed: &[String]) -> bool {
    let is_allowed = |name: &GeneralName| allowed.iter().any(|text| matches(name, text));
    Certificate::from_der(der)
        .and_then(|certificate| certificate.tbs_certificate.get::<SubjectAltName>())
        .is_ok_and(|names| names.is_some_and(|(_, names)| names.0.iter().any(is_allowed)))
}

fn matches(name: &GeneralName, text: &str) -> bool {
    match name {
        GeneralName::DnsName(name) => name.as_str().eq_ignore_ascii_case(text),
        GeneralName::Rfc822Name(name) | GeneralName::UniformResourceIdentifier(name) => {
            name.as_str() == text
        }
        GeneralName::IpAddress(octets) => match text.parse() {
            Ok(IpAddr::V4(address)) => octets.as_bytes() == address.octets(),
            Ok(IpAddr::V6(address)) => octets.as_bytes() == address.octets(),
            Err(_) => false,
        },
        _ => false,
    }
}
