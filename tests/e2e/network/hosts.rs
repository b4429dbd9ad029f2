//! Hosts on one switch, each a network namespace. Use them inside `isolated`.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::Command;

use crate::support::{Exporter, ExporterBuilder, Process, ip, succeed, tool_path};

const PORT: u16 = 10123;

/// Makes the switch, on which the test itself has an address for scraping.
pub fn switch() {
    ip("link add name switch type bridge");
    ip("address add 10.0.0.254/24 dev switch");
    ip("link set switch up");
}

pub struct Host {
    ip: Ipv4Addr,
    /// Keeps the namespace alive.
    holder: Process,
}

impl Host {
    pub fn plug_in(index: usize) -> Self {
        let namespace = |process: &str| fs::read_link(format!("/proc/{process}/ns/net")).unwrap();
        let mut holder = Process::spawn(Command::new("unshare").args(["--net", "sleep", "600"]));
        let id = holder.id().to_string();
        holder.wait_for("the namespace exists", |_| {
            (namespace(&id) != namespace("self")).then_some(())
        });
        ip(&format!(
            "link add name port{index} type veth peer name eth0 netns {id}"
        ));
        ip(&format!("link set port{index} master switch up"));

        let ip = Ipv4Addr::new(10, 0, 0, u8::try_from(index + 1).unwrap());
        let host = Self { ip, holder };
        host.run("ip", &format!("address add {ip}/24 dev eth0"));
        host.run("ip", "link set eth0 up");
        host.run("ip", "link set lo up");
        host
    }

    pub fn address(&self) -> SocketAddr {
        (self.ip, PORT).into()
    }

    pub fn exporter(&self) -> ExporterBuilder {
        let builder = Exporter::builder().under(self.enter());
        let everywhere = (Ipv4Addr::UNSPECIFIED, PORT).into();
        builder
            .web_address(self.address())
            .peers_address(everywhere)
    }

    /// Drops UDP packets that match an nftables expression. On the `output` hook the send fails.
    pub fn drop_udp(&self, hook: &str, matching: &str) {
        let chain =
            format!("type filter hook {hook} priority 0; meta l4proto udp {matching} drop;");
        self.run(
            "nft",
            &format!("table ip faults {{ chain {hook} {{ {chain} }}; }}"),
        );
    }

    pub fn open_firewall(&self) {
        self.run("nft", "delete table ip faults");
    }

    /// Adds a second address and makes it the source of new traffic. Returns its probe address.
    pub fn send_from(&self, ip: &str) -> SocketAddr {
        self.run("ip", &format!("address add {ip}/32 dev eth0"));
        self.run(
            "ip",
            &format!("route replace 10.0.0.0/24 dev eth0 src {ip}"),
        );
        SocketAddr::new(ip.parse().unwrap(), PORT)
    }

    /// Looks for every address on the switch.
    pub fn route_everything(&self) {
        self.run("ip", "route add default dev eth0");
    }

    fn enter(&self) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--target", &self.holder.id().to_string()]);
        command
    }

    fn run(&self, tool: &str, arguments: &str) {
        let tool = tool_path(&format!("bin/{tool}"));
        succeed(self.enter().arg(tool).args(arguments.split_whitespace()));
    }
}
