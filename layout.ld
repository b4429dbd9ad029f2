/*
 * Most of the resident memory is code, because the kernel maps 64 KiB or more around each function
 * that runs. This gathers the code that only some settings and commands use, so that it stays on
 * disk. The patterns match mangled names, in which a digit is the length of the next word. One that
 * matches too much or nothing costs only memory, which `benches/run footprint` measures.
 */
SECTIONS {
  .text.optional : {
    /* What always runs, but would match below. */
    *(.text.*library_init* .text.*cpuid_setup* .text.*utf8_valid_up_to*)
    *(.text.*serde_path_to_error*visit_[ms]* .text.*smallsort*insert*)

    /* Errors, panics and long lists. */
    *(.text.*fmt..Debug* .text.*gimli* .text.*addr2line* .text.*backtrace_rs* .text.*rustc_demangle*)
    *(.text.*serde_path_to_error*visit_* .text.*slice4sort* .text.*encoding_rs*)
    /* The status page and JSON. */
    *(.text.*3web4page* .text.*serde_json* .text.*serde_core*Serialize*)
    /* YAML. */
    *(.text.*saphyr* .text.*granit* .text.*annotate_snippets*)
    /* DNS discovery. */
    *(.text.*hickory* .text.*moka* .text.*idna* .text.*data_encoding* .text.*futures_util*)
    /* TLS. */
    *(.text.*rustls* .text.*webpki* .text.*x509* .text.*3der[0-9]* .text.*[0-9$]der..* .text.*aws_lc*)
    *aws_lc*:*(.text .text.*)
    /* Stored data. */
    *(.text.*6stored*commit_log* .text.*6stored*follower* .text.*6stored*sstable* .text.*ruzstd*)
    *(.text.*6stored*driver* .text.*scylla* .text.*tokio_postgres* .text.*postgres_[pt]* .text.*sha2*)
    *(.text.*unwind_safe* .text.*maybe_done* .text.*futures_channel* .text.*arc_swap*)
    /* `report` and `scan`. */
    *(.text.*exporter7archive* .text.*exporter6report* .text.*postmortem*)
    *(.text.*ureq* .text.*jiff* .text.*indicatif*)
  }
} INSERT AFTER .text;
