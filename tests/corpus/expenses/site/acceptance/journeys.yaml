name: make a claim
steps:
  - include: sign-in.yaml
  - click: New claim
  - fill: { label: Purpose, value: Train to Leeds }
  - fill: { label: Amount, value: 23.40 }
  - upload: { label: Receipt, file: files/train.txt }
  - click: Submit claim
  - expect: Claim submitted
---
name: check the policy while claiming
steps:
  - include: sign-in.yaml
  - click: New claim
  - click: Policy
  - expect: What you can claim
---
name: sign out
steps:
  - include: sign-in.yaml
  - click: Sign out
  - expect: You have signed out
