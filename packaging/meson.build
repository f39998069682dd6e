shared_data = get_option('datadir') / 'tailrace'

configure_file(input: 'systemd/tailrace@.service.in', output: 'tailrace@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system')
install_data('systemd/example.env', 'prometheus/alerts.yml', 'grafana/dashboard.json',
  install_dir: shared_data)
