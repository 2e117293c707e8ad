import assert from "node:assert/strict";
import { parse } from "yaml";
import { Project } from "../support/engine/project";
import { readSource } from "../support/tools";

describe("the starter's review job on GitLab", () => {
  const { script } = parse(readSource("examples/starter/.gitlab-ci.yml")).review;

  for (const [what, reviewCode, labels, login, expected] of [
    ["passes a change without danger", 0, "", "author", 0],
    ["fails on danger", 2, "", "approver", 2],
    ["passes danger that has the label, in an approver's pipeline", 2, "a,danger-accepted", "approver", 0],
    ["fails on it in the author's pipeline", 2, "danger-accepted", "author", 2],
    ["fails on it in a stranger's pipeline", 2, "danger-accepted", "prover", 2],
    ["fails if the review failed, whatever the label", 1, "danger-accepted", "approver", 1],
  ] as const)
    it(`comments, and ${what}`, async () => {
      const project = new Project({});
      try {
        project.writeTool("npx", `#!/bin/sh\necho The review; exit ${reviewCode}`);
        project.writeTool("npm", "#!/bin/sh");
        project.writeTool(
          "curl",
          `#!/bin/sh\ncase "$*" in */notes) cp comment.md posted.md ;; *) echo '{"author":{"username":"author"}}' ;; esac`,
        );
        const { code } = await project.attempt("bash", ["-eo", "pipefail", "-c", script.join("\n")], {
          CI_MERGE_REQUEST_LABELS: labels,
          GITLAB_USER_LOGIN: login,
          DANGER_APPROVERS: "author, approver",
        });
        assert.deepEqual([code, project.read("posted.md")], [expected, "The review\n"]);
      } finally {
        project.remove();
      }
    });
});
