"""`perfhunt bisect` over histories that are not one line, and in clones that are not plain."""

from support import Repo, cost, kernel
from test_bisect import BROKEN, BisectCase, edited


class Graphs(BisectCase):
    def start_two_parts(self, ns="cost() + other() - 100"):
        """The topic branch edits other() and main edits cost(), so they merge without a conflict."""
        work = kernel(ns, head="int cost(void), other(void);")
        return self.start({"bench/work.c": work, "src/other.c": edited(100, 0, "other")})

    def branch(self, repo, *costs, start="HEAD"):
        repo.git("checkout", "-q", "-b", "topic", start)
        ids = [
            repo.commit({"src/other.c": edited(ns, edit, "other")}, f"Topic {edit}") for edit, ns in enumerate(costs, 1)
        ]
        repo.git("checkout", "-q", "main")
        return ids

    def merge(self, repo):
        repo.git("merge", "-q", "--no-ff", "--no-edit", "topic")
        return repo.git("rev-parse", "HEAD")

    def test_a_culprit_in_a_topic_branch(self):
        repo = self.start_two_parts()
        topic = self.branch(repo, 100, 200, 200)
        self.grow(repo, 100, 100)
        merge = self.merge(repo)
        self.grow(repo, 100)
        self.assertFound(repo.json("bisect", "v1"), topic[1])
        self.assertFound(repo.json("bisect", "v1", "--first-parent"), merge)

    def test_a_culprit_on_each_side_of_a_merge(self):
        repo = self.start_two_parts("cost() * other()")
        topic = self.branch(repo, 100, 300, 300)
        main = self.grow(repo, 100, 150)
        self.merge(repo)
        self.assertFound(repo.json("bisect", "v1"), topic[1], main[1])

    def test_a_merge_of_two_harmless_branches(self):
        repo = self.start_two_parts("cost() + other() == 202 ? 300 : 100")
        self.branch(repo, 100, 101)
        self.grow(repo, 101, 101)
        merge = self.merge(repo)
        self.grow(repo, 101)
        answer = repo.json("bisect", "v1")
        self.assertFound(answer, merge)
        self.assertNote(answer, f"{merge[:10]} is a merge, and is slower than each of its parents")

    def test_a_topic_branch_that_does_not_build(self):
        repo = self.start_two_parts()
        topic = self.branch(repo, 100, "200 +", "200 -")
        self.grow(repo, 100)
        repo.git("merge", "-q", "--no-ff", "--no-commit", "topic")
        merge = repo.commit({"src/other.c": edited(200, 9, "other")})
        self.grow(repo, 100)
        self.assertRange(repo.json("bisect", "v1"), [*topic[1:], merge])

    def test_a_topic_branch_that_is_older_than_the_good_end(self):
        repo = self.start_two_parts()
        topic = self.branch(repo, 100, 200, 200)
        good = self.grow(repo, 100, 100)[0]
        self.merge(repo)
        self.assertFound(repo.json("bisect", good), topic[1])

    def test_an_old_topic_branch_lacks_a_speed_up_of_the_good_end(self):
        repo = self.start_two_parts("cost() * other()")
        self.branch(repo, 100, 100, 100, 100)
        good = self.grow(repo, 50)[0]
        self.merge(repo)
        ids = self.grow(repo, 50, 100, 100)
        self.assertFound(repo.json("bisect", good), ids[1])

    def test_a_good_end_that_is_no_ancestor(self):
        repo = self.start_two_parts()
        self.branch(repo, 100, 100)
        ids = self.grow(repo, 100, 200, 200)
        self.assertFound(repo.json("bisect", "topic", "main"), ids[1])

    def test_a_speed_up_on_the_side_of_the_good_end(self):
        repo = self.start_two_parts()
        topic = self.branch(repo, 100, 50, 50)
        self.grow(repo, 100, 100)
        answer = repo.json("bisect", "topic", "main", status=3)
        self.assertEqual(answer["culprits"], [])
        fork, good = repo.git("rev-parse", "v1")[:10], topic[-1][:10]
        self.assertNote(answer, f"on the good end's side. `perfhunt bisect --faster {fork} {good}`")
        self.assertFound(repo.json("bisect", "--faster", fork, good), topic[1])

    def test_a_good_end_with_no_common_history(self):
        repo = self.start()
        repo.git("checkout", "-q", "--orphan", "rewrite")
        self.grow(repo, 200, 200)
        answer = repo.json("bisect", "v1", status=3)
        self.assertNote(answer, "has no parent")


class Clones(BisectCase):
    def clone(self, repo, *options):
        repo.git("clone", "-q", *options, repo.path.as_uri(), self.scratch / "clone")
        return Repo(self.scratch / "clone", self.env)

    def test_a_shallow_clone(self):
        repo = self.start()
        ids = self.grow(repo, BROKEN, 100, 100, 200, 200)
        clone = self.clone(repo, "--depth", 4)
        self.assertFound(clone.json("bisect", "HEAD~3"), ids[3])
        self.assertFound(clone.json("bisect"), ids[3])

    def test_a_culprit_that_a_shallow_clone_lacks(self):
        repo = self.start()
        self.grow(repo, 100, 200, 200, 200)
        clone = self.clone(repo, "--depth", 2)
        self.assertNote(clone.json("bisect", status=1), "git fetch --unshallow")
        clone.git("fetch", "-q", "--depth", 1, "origin", "tag", "v1")
        answer = clone.json("bisect", "v1", status=3)
        self.assertEqual(answer["culprits"], [])
        self.assertNote(answer, "git fetch --unshallow")

    def test_a_linked_work_tree(self):
        repo = self.start()
        repo.git("worktree", "add", "-q", "-b", "linked", self.scratch / "linked")
        linked = Repo(self.scratch / "linked", self.env)
        ids = self.grow(linked, 100, 200, 200)
        self.assertFound(linked.json("bisect", "v1", cwd="src"), ids[1])
        self.assertEqual(repo.rows("SELECT culprit FROM bisects"), [(ids[1],)])

    def test_a_submodule_bump(self):
        library = self.repo({"cost.c": cost(100)}, "library")
        versions = [library.commit({"cost.c": edited(ns, edit)}) for edit, ns in enumerate([100, 100, 200, 200])]
        repo = self.start(sources="lib/*.c")
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
        bumps = []
        for version in versions:
            repo.git("-C", "lib", "checkout", "-q", version)
            bumps.append(repo.commit(message="Bump the library"))
            self.chatter(repo, 1)
        answer = repo.json("bisect", bumps[0])
        self.assertFound(answer, bumps[2])
        self.assertEqual(answer["culprits"][0]["files"], ["lib"])
