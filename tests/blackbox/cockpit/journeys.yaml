name: a person signs in and out
steps:
  - open: /
  - fill: { label: Token, value: a guess }
  - press: Enter
  - expect: does not know that token
  - fill: { label: Token, value: "${secret.TOKEN}" }
  - click: { role: button, name: Sign in }
  - expect: No runs yet
  - open: /runs/none
  - expect: There is no run `none`
  - click: Sign out
  - reload
  - expect: { role: heading, name: Sign in }
---
name: a person repairs a site, and edits the patch
steps:
  - open: /new?token=${secret.TOKEN}
  - check: { label: Folder }
  - fill: { label: Path, value: /nowhere }
  - click: Start the run
  - expect: Cannot open the site /nowhere
  - check: { label: Recent site }
  - fill: { label: Describe the problem, value: <b>Prices</b> leads nowhere }
  - check: { label: Hold each patch }
  - click: Start the run
  - expect: { text: [<i>stall</i>, <b>Prices</b> leads nowhere, has not been run] }
  - expect: { css: ins mark, text: prices }
  - click: Run this patch
  - expect: { text: [survived the challenges, Where the fault may be, "public/index.html:3"] }
  - expect: { css: ".sides img[src^='blob:']", count: 2 }
  - click: Start the candidate
  - expect: { role: link, name: Open the candidate }
  - click: { role: button, name: Reject }
  - fill: { label: Reason, value: not today }
  - click: Reject the patch
  - expect: not today
  - click: Reconsider
  - click: Approve and apply
  - expect: The patch is in
  - click: Undo
  - expect: { role: button, name: Approve and apply }
  - click: Edit the patch
  - fill:
      label: Unified diff
      value: |
        --- a/sitemend.toml
        +++ b/sitemend.toml
        @@ -3 +3 @@
        -static = "public"
        +static = "."
  - click: Verify again
  - expect: { text: [The gate refused the patch, gate.protected_path], no_text: Approve and apply }
  - click: { role: link, name: Runs }
  - expect: { css: .runs tbody tr, count: 2 }
  - select: { label: Outcome, value: verified }
  - expect: { css: .runs tbody tr, count: 1 }
  - fill: { label: Search runs, value: nothing like it }
  - expect: No run fits these filters
  - click: { role: link, name: Checkpoints }
  - expect: { text: [failing, passing] }
  - viewport: 375x667
  - click: { role: link, name: Memory }
  - fill: { label: Search memory, value: prices }
  - press: Enter
  - click: { role: link, name: Open the run, nth: 0 }
  - expect: { role: heading, name: Patch }
