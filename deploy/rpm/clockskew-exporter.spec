# Packs the files that deploy/stage has laid out in the folder `staged`. See deploy/release.

# The binary is finished, and may be of another architecture.
%global __os_install_post %{nil}
%global _build_id_links none
# RHEL 7 and Amazon Linux 2 cannot read zstd.
%global _binary_payload w6.gzdio

Name: clockskew-exporter
Version: %{crate_version}
Release: 1
Summary: Prometheus exporter for clock skew between hosts
License: Apache-2.0
Requires: systemd, /bin/kill
Requires(pre): shadow-utils

%description
Runs on every host that stamps writes, measures how far the hosts' system
clocks are apart, and names the one that is wrong. It never sets a clock.

%install
cp -a %{staged}/. %{buildroot}

%pre
getent passwd clockskew >/dev/null ||
    useradd --system --user-group --home-dir / --shell /sbin/nologin clockskew

# As is usual with rpm, the service is left for the administrator to enable.
%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl try-restart %{name}.service || :
fi

%preun
if [ "$1" = 0 ]; then
    systemctl disable --now %{name}.service || :
fi

%files
%dir /etc/%{name}
%config(noreplace) /etc/%{name}/config.toml
%config(noreplace) /etc/default/%{name}
/usr/bin/%{name}
/usr/lib/systemd/system/%{name}.service
/usr/lib/sysusers.d/%{name}.conf
/usr/share/%{name}
/usr/share/bash-completion/completions/%{name}
/usr/share/fish/vendor_completions.d/%{name}.fish
/usr/share/zsh/site-functions/_%{name}
%doc /usr/share/doc/%{name}
%doc /usr/share/man/man1/*
