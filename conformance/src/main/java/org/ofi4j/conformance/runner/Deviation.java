package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ofi4j.spi.Target;

/** A known way in which some versions of libfabric break a rule. The fields are described in docs/conformance.md. */
record Deviation(
        String rule,
        @JsonProperty("case") Pattern cases,
        String quirk,
        @JsonProperty("fabrics") List<String> targets,
        List<String> versions,
        @JsonProperty("when") Map<String, String> conditions,
        String party,
        Pattern symptom,
        boolean race,
        int hangSeconds,
        String what) {
    /** The keys that a condition may name, each with the value that a target has if it does not give one. */
    static final Map<String, String> DEFAULTS =
            Map.of("guards", "on", "shm", "off", "rdma", "all", "reorder", "on", "datapath", "direct");

    private static final Pattern VERSION = Pattern.compile("\\d+(\\.\\d+)+\\S*");

    /** Jackson reads an empty pattern as null. */
    Deviation {
        cases = Objects.requireNonNullElse(cases, Pattern.compile(""));
        symptom = Objects.requireNonNullElse(symptom, Pattern.compile(""));
    }

    boolean appliesTo(TargetInfo a, TargetInfo b) {
        return (!party.equals("B") && appliesTo(a)) || (!party.equals("A") && appliesTo(b));
    }

    private boolean appliesTo(TargetInfo side) {
        Target target = side.target();
        return TargetInfo.isNative(target)
                && (quirk.isEmpty() || side.quirks().contains(quirk))
                && (targets.isEmpty() || targets.contains(target.fabric()) || targets.contains(target.name()))
                && (versions.isEmpty() || isListed(side.version()))
                && conditions.entrySet().stream().allMatch(condition -> holds(condition, target));
    }

    private boolean isListed(String implementation) {
        Matcher version = VERSION.matcher(implementation);
        return version.find() && versions.stream().anyMatch(listed -> (version.group() + ".").startsWith(listed + "."));
    }

    /** Whether it must show in a whole run. On a release that nobody has run, its quirk is only presumed. */
    boolean isCertain(TargetInfo a, TargetInfo b) {
        return !race && (quirk.isEmpty() || (a.tested() && b.tested()));
    }

    private static boolean holds(Map.Entry<String, String> condition, Target target) {
        String value = target.value(condition.getKey(), requireNonNull(DEFAULTS.get(condition.getKey())));
        return ("|" + condition.getValue() + "|").contains("|" + value + "|");
    }

    boolean covers(String ruleId, String name) {
        return rule.equals(ruleId) && cases.matcher(name).find();
    }
}
