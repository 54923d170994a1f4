study: SYN-301
datasets:
  AGES:
    label: Subjects by Age Group
    table: true
    keys: [AGEGR1]
    variables:
      - {name: AGEGR1, label: Age Group, type: text, method: "'Elderly' from the 65th birthday by DM.AGE, else 'Adult'."}
      - {name: N, label: Subjects, type: integer, method: The number of subjects in DM who are in the group.}
