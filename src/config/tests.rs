use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::input::limits;
use crate::model::{DEFAULT_PORT, Target, Zone};
use crate::peers::Records;
use crate::skew::Nanos;

const EXAMPLE: &str = include_str!("../../config/clockskew.toml");

fn parse(text: &str) -> Result<Settings, String> {
    file::parse(Path::new("c.toml"), text).map_err(|error| error.to_string())
}

/// Loads `c.toml` from a folder that holds these files.
fn load_files(files: &[(&str, &[u8])]) -> Result<Settings, String> {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let flags = Flags {
        config_file: Some(folder.path().join("c.toml")),
        ..Flags::default()
    };
    let prefix = format!("{}/", folder.path().display());
    load(&flags).map_err(|error| error.to_string().replace(&prefix, ""))
}

fn targets(settings: &Settings) -> Vec<&str> {
    let members = settings.peers.targets.iter();
    members.map(|member| member.target.as_str()).collect()
}

#[test]
fn the_example_shows_the_defaults_and_names_no_host() {
    let shown = |mut settings: Settings| {
        settings.web.listen = (settings.web.listen.iter().map(|it| it.address.into())).collect();
        settings.listen = settings.listen.address.into();
        format!("{settings:#?}")
    };
    assert_eq!(shown(parse(EXAMPLE).unwrap()), shown(Settings::default()));
}

#[test]
fn every_commented_setting_of_the_example_is_valid() {
    let lines = EXAMPLE.lines().filter(|line| !line.starts_with("# "));
    let lines: Vec<_> = lines.map(|line| line.trim_start_matches('#')).collect();
    let text = lines.join("\n").replace("/etc/clockskew-exporter/", "");
    let files = [
        ("c.toml", text.as_bytes()),
        ("keys", b"1 AES128 0123456789abcdef"),
    ];
    let settings = load_files(&files).unwrap();

    assert_eq!(
        targets(&settings),
        ["db-1:10123", "db-2:10123", "db-3:10123"]
    );
    assert_eq!(settings.peers.targets[2].zone, Zone::new("eu-west"));
    assert_eq!(settings.peers.dns[1].records, Records::Srv);
    assert_eq!(settings.peers.files[1].port, Some(10123));
    assert_eq!(settings.ntp.servers[0].as_str(), "ntp-1:123");
    assert!(settings.stored.cassandra[0].discover_peers);
    assert_eq!(settings.stored.postgres.len(), 1);
}

#[test]
fn durations_are_read_as_people_type_them() {
    for typed in [
        "0.5ms",
        "500us",
        " 500 µs ",
        "500US",
        "0.0005s",
        "500 microseconds",
    ] {
        let settings = parse(&format!("budget = \"{typed}\"")).unwrap();
        assert_eq!(settings.budget, Nanos::from_micros(500), "{typed}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_like_any_other() {
    let text = "\u{feff}[peers]\r\ntargets = [' DB-1 ', 'FD00::1']\r\nwitnesses = ' 8'\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let settings = load_files(&[("c.toml", bytes)]).unwrap();
        assert_eq!(targets(&settings), ["db-1:10123", "[fd00::1]:10123"]);
        assert_eq!(settings.peers.witnesses, 8);
    }
}

#[test]
fn a_wrong_setting_names_its_line_its_key_and_what_was_expected() {
    #[rustfmt::skip]
    let cases = [
        ("budget = 5", "1: budget: expected a duration with a unit"),
        ("budget = '5'", "1: budget: expected a duration with a unit"),
        ("budget = '0ms'", "1: budget: expected a duration above zero"),
        ("budget = '-5ms'", "1: budget: expected a duration above zero"),
        ("budget = '1,000ms'", "1: budget: expected a duration without a comma"),
        ("\nbugdet = '5ms'", "2: bugdet: unknown key, expected one of `budget`,"),
        ("peers = 'db-1'", "1: peers: expected a table"),
        ("peers = ['db-1']", "1: peers: expected a table"),
        ("[[ntp]]\nservers = []", "1: ntp: expected a table"),
        ("[cassandra]\nname = 'a'", "1: cassandra: expected a list, or tables"),
        ("[[cassandra]]\npassword = 'a'", "2: cassandra[0].password: unknown key"),
        ("\n[[cassandra]]\nname = 'a'\nnodes = []", "2: cassandra[0]: nodes is empty"),
        ("[commit_log]\nshow_keys = true", "1: commit_log: expected the key `directory`"),
        ("[commit_log]\ndirectory = ' '", "2: commit_log.directory: expected a value"),
        ("[sstables]\ndirectories = '/'", "2: sstables.directories: expected a list"),
        ("[web]\nlisten = []", "2: web.listen: expected 1 to 16 addresses"),
        ("[web]\ntelemetry_path = '/'", "2: web.telemetry_path: expected a path other than /"),
        ("[web]\nlisten = 10123", "2: web.listen: expected an IP address and port"),
        ("[web]\nconfig_file = ' '", "2: web.config_file: expected a value"),
        ("[peers]\ninterval = 5s", "2: peers.interval: string values must be quoted"),
        ("[peers]\ninterval = '9ms'", "2: peers.interval: expected a duration of at least 10 ms"),
        ("[peers]\nzone = 'a'\nzone = 'b'", "3: zone: duplicate key"),
        ("[peers]\ntargets = 'db-1'", "2: peers.targets: expected a list"),
        ("[peers]\ntargets = [\n'a',\n'b:0',\n]", "4: peers.targets[1]: expected a port"),
        ("[peers]\ntargets = [{ zone = 'a' }]", "2: peers.targets[0]: expected the key `address`"),
        ("[peers]\ntargets = [{ host = 'a' }]", "2: peers.targets[0].host: unknown key"),
        ("[peers]\nwitnesses = 0", "2: peers.witnesses: expected a whole number from 1 to 128"),
        ("[peers]\nallow = ['10.0.0.0/33']", "2: peers.allow[0]: expected an IP address or"),
        ("[peers]\nfiles = ['[a']", "2: peers.files[0]: expected a path or pattern"),
        ("[peers]\n\nkey_id = 1", "3: peers.key_id: expected peers.key_file"),
        ("[[peers.dns]]\nname = 'a:53'", "2: peers.dns[0].name: expected a DNS name"),
        ("[[peers.dns]]\nname = 'a'\ntype = 'MX'", "3: peers.dns[0].type: expected \"A\""),
        ("[[peers.dns]]\nname = 'a'\n[[peers.dns]]", "3: peers.dns[1]: expected the key `name`"),
        ("[ntp]\nservers = ['ntp://a']", "2: ntp.servers[0]: expected \"host\" or"),
        ("\"a\\nb\" = 1", "1: a\\nb: unknown key"),
    ];
    let wrong = cases.iter().filter_map(|(text, expected)| {
        let error = parse(text).err().unwrap_or_default();
        (!error.starts_with(&format!("c.toml:{expected}"))).then_some((text, error))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn no_error_repeats_a_value() {
    for text in [
        "password = 'hunter2'",
        "[peers]\nkey_id = 'hunter2'",
        "[peers]\nkey_file = hunter2",
        "[peers]\ntargets = ['user:hunter2@db-1']",
        "peers = 'a, expected hunter2'",
    ] {
        let error = parse(text).unwrap_err();
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let servers = format!(
        "[ntp]\nservers = [{}]",
        "'a',".repeat(limits::NTP_SERVERS + 1)
    );
    let error = parse(&servers).unwrap_err();
    assert_eq!(error, "c.toml:2: ntp.servers: expected at most 64 entries");

    let error = load_files(&[("c.toml", &vec![b'#'; (4 << 20) + 1])]).unwrap_err();
    assert_eq!(error, "c.toml: larger than the limit of 4194304 bytes");
}

#[test]
fn the_signing_key_must_be_named_when_there_are_several() {
    let signer = |key_id: &str, keys: &str| {
        let config = format!("[peers]\nkey_file = 'keys'\n{key_id}");
        let settings = load_files(&[("c.toml", config.as_bytes()), ("keys", keys.as_bytes())])?;
        Ok::<_, String>(settings.probes.keys.signing_key().unwrap().id())
    };
    let one = "7 AES128 0123456789abcdef\n";
    let two = &format!("{one}8 AES128 fedcba9876543210");
    let advice = "peers.key_id: expected the id of the key that signs probes, one of [7, 8]";

    assert_eq!(signer("", one), Ok(7));
    assert_eq!(signer("key_id = 8", two), Ok(8));
    assert_eq!(signer("", two), Err(format!("c.toml:1: {advice}")));
    assert_eq!(
        signer("key_id = 9", two),
        Err(format!("c.toml:3: {advice}"))
    );
    let none = "c.toml:2: peers.key_file: keys: expected at least one key";
    assert_eq!(signer("", "# none yet"), Err(none.into()));
}

#[test]
fn flags_replace_only_the_settings_that_they_name() {
    let text = "budget = '1ms'\n[peers]\ntargets = ['a']\n[ntp]\nservers = ['n', 'N:123']";
    let mut settings = parse(text).unwrap();
    let flags = Flags {
        peers: vec![Target::parse("b", DEFAULT_PORT).unwrap()],
        ..Flags::default()
    };
    flags.apply(&mut settings).unwrap();

    assert_eq!(targets(&settings), ["b:10123"]);
    assert_eq!(settings.budget, Nanos::from_millis(1));
    assert_eq!(settings.ntp.servers.len(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_file_loads_or_gives_one_line(at in 0..400usize, cut in 0..9usize, typo in r#"["'\[\]{}=.,\nµ0-9a-z]{0,3}"#) {
        let settings = EXAMPLE.lines().filter(|line| !line.starts_with('#'));
        let mut text = settings.collect::<Vec<_>>().join("\n");
        let at = at % (text.len() - cut);
        text.replace_range(at..at + cut, &typo);
        if let Err(error) = parse(&text) {
            prop_assert!(error.starts_with("c.toml:") && error.lines().count() == 1, "{}", error);
        }
    }
}
