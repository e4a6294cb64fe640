package org.ofi4j.conformance.runner;

import java.util.regex.Pattern;
import org.ofi4j.conformance.report.Outcome;
import org.ofi4j.conformance.report.Result;
import org.ofi4j.spi.Target;

/**
 * What one column of the table runs on.
 *
 * @param label the column's name: {@code A} or {@code A+B}
 * @param agent HOST:PORT of the agent that holds party B, or empty
 */
record TargetPair(String label, Target a, Target b, String agent) {
    private static final Pattern PLUS = Pattern.compile("\\+(?=\\s*[A-Za-z]|$)");

    static TargetPair parse(String text, String agent) {
        String[] sides = PLUS.split(text, -1);
        UsageException.unless(sides.length <= 2, "'" + text + "' names more than two targets");
        Target a = UsageException.ifRefused(() -> Target.parse(sides[0]));
        Target b = UsageException.ifRefused(() -> Target.parse(sides[sides.length - 1]));
        UsageException.unless(
                a.fabric().equals(b.fabric()),
                a.name() + " and " + b.name() + " cannot talk to each other: their fabrics differ");
        return new TargetPair(text, a, b, agent);
    }

    /** The same targets with a seed. */
    TargetPair seeded(int seed) {
        UsageException.unless(
                a.value("seed", "").isEmpty() && b.value("seed", "").isEmpty(),
                "--seeds chooses the seeds: take seed= out of " + label);
        String key = ",seed=" + seed;
        return parse(a + key + (namesBoth() ? "+" + b + key : ""), agent);
    }

    boolean namesBoth() {
        return PLUS.matcher(label).find();
    }

    /** Why it is unavailable, without the target's name, which only a pair needs. */
    String cause(String problem) {
        return namesBoth() ? problem : problem.replaceFirst("^\\S+ is unavailable: ", "");
    }

    /** Why it is unavailable, as a line that names the target once. */
    String complaint(String problem) {
        boolean whole = problem.startsWith("wrong target ") || problem.startsWith("unknown target ");
        return whole ? problem : label + " is unavailable: " + cause(problem);
    }

    /** A failure that belongs to no case. */
    Result failure(String rule, String name, String reason, String detail, String rerunRule) {
        return new Result(label, rule, name, Outcome.FAIL, reason, detail, rerun(rerunRule, ""), 0);
    }

    /** The command that runs one rule here, or one case of it. */
    String rerun(String rule, String name) {
        return "./ofi4j conformance --on " + quote(label)
                + (agent.isEmpty() ? "" : " --connect " + quote(agent))
                + (rule.isEmpty() ? "" : " --rules " + rule)
                + (name.isEmpty() ? "" : " --case " + quote(name));
    }

    private static String quote(String word) {
        return word.matches("[\\w:,=+.-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
