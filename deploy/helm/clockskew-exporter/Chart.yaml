apiVersion: v2
name: clockskew-exporter
description: Measures how far the clocks of a cluster's nodes are apart
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [prometheus, ntp, clock, cassandra]
