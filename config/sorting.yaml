# Ball sorting: two humanoids sort balls by colour, and pass one to a teammate that has run out.
domain: sorting
robots: 2
policy: common

# Used by --body emulator and --body hardware.
driver: qrio
