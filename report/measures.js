// What the report leads with. Each measure reads the columns of its `metrics`, which sql/metrics/
// defines. A count has the `parts` that its bars stack, and a rate its numerator and denominator.

const MEASURES = [
  {
    id: "active-editors",
    title: "Active editors",
    metrics: ["active-editors-wikistats"],
    columns: ["active_editors"],
    noun: "active editor",
    parts: { "Active editors": (row) => row.active_editors },
    definition: `People with an account who made 5 or more edits that ${data.by} to content pages,
      such as articles. Bots and deleted pages are left out, as on Wikistats.`,
  },
  {
    id: "newcomers",
    title: "Newcomers",
    metrics: ["new-editors", "new-registered-users"],
    columns: ["new_editors", "new_registered_users"],
    noun: "newcomer",
    parts: { Newcomers: (row) => row.new_editors },
    detail: (row) => `of ${counted(row.new_registered_users, "new account")}`,
    definition: `People who registered that ${data.by}, and made their first edit within
      24 hours.`,
  },
  {
    id: "retention",
    title: "Retention",
    metrics: ["retention"],
    columns: ["cohort", "retained", "retention"],
    rate: ["retained", "cohort"],
    detail: (row) => `${count(row.retained)} of ${count(row.cohort)} came back`,
    caption: (row, when) => [`${count(row.retained)} of the ${count(row.cohort)} who joined`, `${when} came back`],
    definition: `Of those who joined that ${data.by} and edited in their first 30 days, the share who
      edited again in the next 30. It takes 60 days to know.`,
  },
  {
    id: "edits",
    title: "Edits",
    metrics: ["edits"],
    columns: ["edits", "by_users", "by_anonymous", "by_bots", "to_content"],
    noun: "edit",
    parts: {
      Registered: (row) => row.by_users,
      "Logged out": (row) => row.by_anonymous,
      Bots: (row) => row.by_bots,
      Hidden: (row) => row.edits - row.by_users - row.by_anonymous - row.by_bots,
    },
    detail: (row) => row.edits > 0 && `${percent(row.by_bots / row.edits)} by bots`,
    definition: `Every saved change to any page, even one that was deleted later. Temporary accounts
      count as logged out.`,
  },
  {
    id: "reverts",
    title: "Reverts",
    metrics: ["revert-rate"],
    columns: ["non_bot_edits", "reverted", "revert_rate"],
    rate: ["reverted", "non_bot_edits"],
    isNeutral: true, // More may mean more vandals, or better patrols.
    detail: (row) => `${count(row.reverted)} of ${counted(row.non_bot_edits, "edit")}`,
    definition: `The share of people's edits that were undone within 48 hours, by putting the page back
      exactly as it was before. Bots' edits are left out.`,
  },
  {
    id: "new-pages",
    title: "New pages",
    metrics: ["new-pages"],
    columns: ["new_pages", "new_content_pages"],
    noun: "new page",
    parts: {
      Content: (row) => row.new_content_pages,
      Other: (row) => row.new_pages - row.new_content_pages,
    },
    detail: (row) => counted(row.new_content_pages, "content page"),
    definition: `Pages that were started that ${data.by} and still exist. Redirects are left out.`,
  },
];
