apiVersion: v2
name: clockskew-exporter
description: Measures how far the clocks of a cluster's nodes are apart
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [prometheus, ntp, clock, cassandra]
