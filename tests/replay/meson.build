suites += ['replay/test_folding', 'replay/test_simulation']
suites += ['replay/test_links', 'replay/test_rows', 'replay/test_schemas']
suites += 'replay/test_cursor'
