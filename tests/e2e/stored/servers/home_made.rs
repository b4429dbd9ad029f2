//! Certificates as the databases' guides have their readers make them, for the name `db.test`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::support::{succeed, tools_dir};

/// `root` is self-signed and calls itself an authority. It signs `version-1`, `cn-only`, which is
/// of version 3 but has no alternative name, and the client's `certified`, of version 1.
const OPENSSL: &str = "
    openssl req -new -x509 -nodes -text -subj /CN=db.test -keyout root.key -out root.crt
    sign() {
        openssl req -new -nodes -subj /CN=$2 -keyout $1.key |
            openssl x509 -req -text -CA root.crt -CAkey root.key -CAcreateserial -out $1.crt ${@:3}
    }
    sign version-1 db.test
    sign certified certified
    sign cn-only db.test -extfile <(echo basicConstraints = CA:FALSE)
    chmod og-rwx *.key
    openssl x509 -text -in version-1.crt | grep 'Version: 1'";
const KEYSTORES: &str = "
    store='-keystore keytool.jks -storepass cassandra -alias node'
    keytool -genkeypair $store -keyalg RSA -keypass cassandra -dname 'CN=127.0.0.1, OU=None'
    keytool -exportcert $store -file keytool.cer
    openssl x509 -inform DER -in keytool.cer -out keytool.crt
    openssl pkcs12 -export -in version-1.crt -inkey version-1.key -passout pass:cassandra \
        -out version-1.p12";

pub struct HomeMade(TempDir);

impl HomeMade {
    /// Each as `NAME.crt` and `NAME.key`.
    pub fn create() -> Self {
        Self::by(OPENSSL)
    }

    /// Also `keytool.jks`, exported as `.cer` and `.crt`, and `version-1.p12`.
    pub fn with_keystores() -> Self {
        Self::by(&[OPENSSL, KEYSTORES].concat())
    }

    fn by(script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = format!(
            "{}/bin:{}",
            tools_dir().display(),
            env::var("PATH").unwrap()
        );
        let mut bash = Command::new("bash");
        bash.current_dir(&folder).env("PATH", path);
        succeed(bash.args(["-eo", "pipefail", "-c", script]));
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A file that holds all of these.
    pub fn join<const N: usize>(&self, names: [&str; N]) -> PathBuf {
        let texts = names.map(|name| fs::read_to_string(self.path(name)).unwrap());
        let path = self.path(&names.join("+"));
        fs::write(&path, texts.concat()).unwrap();
        path
    }
}
