# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_clockskew_exporter_global_optspecs
    string join \n config.file= web.listen-address= web.telemetry-path= web.config.file= peers.listen-address= peer= ntp= budget= config.check simulate-offset= log.level= log.format= h/help V/version
end

function __fish_clockskew_exporter_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_clockskew_exporter_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_clockskew_exporter_using_subcommand
    set -l cmd (__fish_clockskew_exporter_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l config.file -d 'TOML configuration file; flags override it' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l web.listen-address -d 'TCP address for metrics and the status page; repeat it for several [default: :10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l web.telemetry-path -d 'Path under which metrics are served [default: /metrics]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l web.config.file -d 'TLS and basic authentication, in the format of other Prometheus exporters' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l peers.listen-address -d 'UDP address on which probes are answered [default: :10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l peer -d 'Exporter to compare clocks with; repeat it, or separate several with commas' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l ntp -d 'NTP server to poll; repeat it, or separate several with commas' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l budget -d 'Largest tolerated skew between two hosts [default: 5ms]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l simulate-offset -d 'Shift every clock reading of this process, for tests and paging drills' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l log.level -d 'The least severe messages to log [default: info; warn for commands]' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l log.format -d 'How to write the log' -r -f -a "text\t''
logfmt\t''
json\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -l config.check -d 'Check the configuration and exit, without contacting anything'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -s V -l version -d 'Print version'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -f -a "demo" -d 'Run a five-node cluster and an NTP tier on loopback, with one node 200 ms fast'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -f -a "check" -d 'Measure once and print a table'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -f -a "scan" -d 'Report future timestamps in Cassandra\'s or ScyllaDB\'s SSTables, and Cassandra\'s commit log, once'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -f -a "report" -d 'Print past incidents, gaps in the data and budget advice, from what Prometheus has kept'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand demo" -l web.listen-address -d 'TCP address of the first node\'s metrics and status page [default: 127.0.0.1:10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand demo" -l simulate-offset -d 'Shift every clock reading of this process, for tests and paging drills' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand demo" -l log.level -d 'The least severe messages to log [default: info; warn for commands]' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand demo" -l log.format -d 'How to write the log' -r -f -a "text\t''
logfmt\t''
json\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand demo" -s h -l help -d 'Print help'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l config.file -d 'TOML configuration file; flags override it' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l web.listen-address -d 'TCP address for metrics and the status page; repeat it for several [default: :10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l web.telemetry-path -d 'Path under which metrics are served [default: /metrics]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l web.config.file -d 'TLS and basic authentication, in the format of other Prometheus exporters' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l peers.listen-address -d 'UDP address on which probes are answered [default: :10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l peer -d 'Exporter to compare clocks with; repeat it, or separate several with commas' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l ntp -d 'NTP server to poll; repeat it, or separate several with commas' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l budget -d 'Largest tolerated skew between two hosts [default: 5ms]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l scope -d 'What the exit code judges' -r -f -a "cluster\t'Every peer is within budget'
zone\t'Every peer in this zone is'
ordering\t'Each peer is within budget, or in another zone and ordered'"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l min-peers -d 'Pass when this many peers are within budget and none is over, whatever else is down' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l wait -d 'Keep measuring until the check passes or this much time is up' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l simulate-offset -d 'Shift every clock reading of this process, for tests and paging drills' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l log.level -d 'The least severe messages to log [default: info; warn for commands]' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l log.format -d 'How to write the log' -r -f -a "text\t''
logfmt\t''
json\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l json -d 'Print JSON instead of a table'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l gate -d 'Judge this host alone, as before starting a database: other hosts may be down or wrong'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -l allow-alone -d 'With --gate, pass when no peer or NTP server can be measured, as at a cold start'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l commit-log -d 'Also read Cassandra\'s commit log, for writes that are not yet flushed [default: that of the configuration file]' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l exclude -d 'Table to leave out, such as shop.orders or \'shop.*\'; may be repeated' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l config.file -d 'TOML configuration file; flags override it' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l web.listen-address -d 'TCP address for metrics and the status page; repeat it for several [default: :10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l web.telemetry-path -d 'Path under which metrics are served [default: /metrics]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l web.config.file -d 'TLS and basic authentication, in the format of other Prometheus exporters' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l peers.listen-address -d 'UDP address on which probes are answered [default: :10123]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l peer -d 'Exporter to compare clocks with; repeat it, or separate several with commas' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l ntp -d 'NTP server to poll; repeat it, or separate several with commas' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l budget -d 'Largest tolerated skew between two hosts [default: 5ms]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l simulate-offset -d 'Shift every clock reading of this process, for tests and paging drills' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l log.level -d 'The least severe messages to log [default: info; warn for commands]' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l log.format -d 'How to write the log' -r -f -a "text\t''
logfmt\t''
json\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -l json -d 'Print every file as JSON instead of a table'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand scan" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus -d 'Prometheus\'s address, with its path prefix if it has one' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l since -d 'The window\'s start: a duration before its end, or a time such as 2026-03-01T12:00:00Z' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l until -d 'The window\'s end: a duration before now, or a time [default: now, by Prometheus\'s clock]' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l cluster -d 'Only the hosts with this `cluster` label' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus.username -d 'User for basic authentication' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus.password-file -d 'File that holds that user\'s password [default: $CLOCKSKEW_PROMETHEUS_PASSWORD]' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus.token-file -d 'File that holds a bearer token [default: $CLOCKSKEW_PROMETHEUS_TOKEN]' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus.ca-file -d 'Authorities to trust, in PEM format [default: the system\'s]' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus.cert-file -d 'Client certificate, in PEM format' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l prometheus.key-file -d 'That certificate\'s key' -r -F
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l simulate-offset -d 'Shift every clock reading of this process, for tests and paging drills' -r
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l log.level -d 'The least severe messages to log [default: info; warn for commands]' -r -f -a "debug\t''
info\t''
warn\t''
error\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l log.format -d 'How to write the log' -r -f -a "text\t''
logfmt\t''
json\t''"
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -l json -d 'Print JSON instead of Markdown'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check scan report help" -f -a "demo" -d 'Run a five-node cluster and an NTP tier on loopback, with one node 200 ms fast'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check scan report help" -f -a "check" -d 'Measure once and print a table'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check scan report help" -f -a "scan" -d 'Report future timestamps in Cassandra\'s or ScyllaDB\'s SSTables, and Cassandra\'s commit log, once'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check scan report help" -f -a "report" -d 'Print past incidents, gaps in the data and budget advice, from what Prometheus has kept'
complete -c clockskew-exporter -n "__fish_clockskew_exporter_using_subcommand help; and not __fish_seen_subcommand_from demo check scan report help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
