apiVersion: 1
providers:
  - name: clockskew
    folder: Clock skew
    type: file
    options:
      # Put fleet.json and node.json here.
      path: /var/lib/grafana/dashboards/clockskew
