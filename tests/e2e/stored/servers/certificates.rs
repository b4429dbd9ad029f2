//! A certificate authority and what it signs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

pub struct Certificates {
    pub ca: PathBuf,
    /// A key and its certificate, for `db.test` and 127.0.0.1.
    pub server: PathBuf,
    /// A key and its certificate, for the user `certified`.
    pub client: PathBuf,
}

impl Certificates {
    pub fn create(folder: &Path) -> Self {
        let write = |name: &str, text: String| {
            let path = folder.join(name);
            fs::write(&path, text).unwrap();
            fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
            path
        };
        let named = |name: &str| {
            let mut params = CertificateParams::new([name, "127.0.0.1"].map(String::from)).unwrap();
            params.distinguished_name.push(DnType::CommonName, name);
            (params, KeyPair::generate().unwrap())
        };
        let (mut params, key) = named("authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let ca = write("ca.pem", params.self_signed(&key).unwrap().pem());
        let issuer = Issuer::new(params, key);
        let [server, client] = ["db.test", "certified"].map(|name| {
            let (params, key) = named(name);
            let certificate = params.signed_by(&key, &issuer).unwrap();
            write(
                &format!("{name}.pem"),
                key.serialize_pem() + &certificate.pem(),
            )
        });
        Self { ca, server, client }
    }
}
