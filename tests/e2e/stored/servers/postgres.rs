//! A PostgreSQL server for one test.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::path::Path;

use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio_postgres::{Client, Config, NoTls};

use super::{Certificates, PASSWORD, runtime, unprivileged};
use crate::support::{Process, Signal, free_address, succeed, tool_path, wait_for};

const ACCESS: &str = "
    local all all trust
    hostssl all certified 127.0.0.1/32 cert
    hostssl all encrypted 127.0.0.1/32 scram-sha-256
    host all clockskew 127.0.0.1/32 scram-sha-256
";

pub struct Postgres {
    pub address: SocketAddr,
    pub certificates: Certificates,
    process: Process,
    folder: TempDir,
}

impl Postgres {
    /// Each role of [`ACCESS`] gets the documented privileges on the tables that `schema` creates.
    pub fn start(schema: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let certificates = Certificates::create(folder.path());
        let (address, data) = (free_address(), folder.path().join("data"));
        let zones = tool_path("debian/usr/share/zoneinfo");
        symlink(zones, folder.path().join("zoneinfo")).unwrap();
        let mut initdb = unprivileged(&tool_path("bin/initdb"));
        initdb.args([
            "--no-sync",
            "--username=postgres",
            "--locale=C",
            "--encoding=UTF8",
        ]);
        succeed(initdb.arg(&data));
        let settings = format!(
            "listen_addresses = '{}'\nport = {}\nunix_socket_directories = '{}'\n\
            ssl = on\nssl_ca_file = '{}'\nssl_cert_file = '{pem}'\nssl_key_file = '{pem}'\n\
            timezone = 'Asia/Tokyo'\nmax_prepared_transactions = 1\nfsync = off\njit = off\n",
            address.ip(),
            address.port(),
            folder.path().display(),
            certificates.ca.display(),
            pem = certificates.server.display(),
        );
        fs::write(data.join("postgresql.conf"), settings).unwrap();
        fs::write(data.join("pg_hba.conf"), ACCESS).unwrap();
        fs::write(folder.path().join("password"), format!("{PASSWORD}\n")).unwrap();

        let server = Self {
            address,
            certificates,
            process: launch(folder.path()),
            folder,
        };
        server.run(&format!(
            "{schema};
            CREATE ROLE clockskew LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_stats;
            CREATE ROLE encrypted LOGIN PASSWORD '{PASSWORD}' IN ROLE clockskew;
            CREATE ROLE certified LOGIN IN ROLE clockskew;
            GRANT SELECT ON ALL TABLES IN SCHEMA public TO clockskew"
        ));
        server
    }

    /// Holds the Unix socket and the file `password`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A `[[postgres]]` section without credentials. More keys may be appended.
    pub fn connection(&self, name: &str, user: &str) -> String {
        format!(
            "\n[[postgres]]\nname = '{name}'\nhost = '{}'\nport = {}\n\
            dbname = 'postgres'\nuser = '{user}'\ninterval = '200ms'\n",
            self.address.ip(),
            self.address.port(),
        )
    }

    /// The same for the usual role, with its password, watching these columns.
    pub fn config(&self, name: &str, columns: &[&str]) -> String {
        let password = self.folder().join("password");
        self.connection(name, "clockskew")
            + &format!("password_file = {password:?}\ncolumns = {columns:?}\n")
    }

    /// Runs statements as the superuser, in a session that lasts until the result is dropped.
    #[track_caller]
    pub fn run(&self, sql: &str) -> (Client, Runtime) {
        let runtime = runtime();
        let mut config = Config::new();
        config.host_path(self.folder()).port(self.address.port());
        config.user("postgres");
        let (client, driver) = wait_for("PostgreSQL accepts connections", || {
            runtime.block_on(config.connect(NoTls)).ok()
        });
        runtime.spawn(driver);
        runtime.block_on(client.batch_execute(sql)).unwrap();
        (client, runtime)
    }

    /// A kill would leave its shared memory behind.
    pub fn stop(&mut self) {
        if self.process.is_running() {
            self.process.signal(Signal::SIGQUIT);
            self.process.wait();
        }
    }

    pub fn restart_with(&mut self, settings: &[(&str, &str)]) {
        for (name, value) in settings {
            self.run(&format!("ALTER SYSTEM SET {name} = '{value}'"));
        }
        self.stop();
        self.start_again();
        self.run("SELECT");
    }

    pub fn start_again(&mut self) {
        self.process = launch(self.folder());
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn launch(folder: &Path) -> Process {
    let mut command = unprivileged(&tool_path("bin/postgres"));
    Process::spawn(command.arg("-D.").current_dir(folder.join("data")))
}
