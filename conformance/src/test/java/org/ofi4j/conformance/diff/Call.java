package org.ofi4j.conformance.diff;

import java.io.PrintWriter;
import java.io.StringWriter;
import picocli.CommandLine;

/** One call of the command, and what it printed. */
record Call(int status, String out, String err) {
    static Call of(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = new CommandLine(new DiffCommand())
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
        return new Call(status, out.toString(), err.toString());
    }

    /** A scenario from steps with semicolons between them. */
    static Scenario steps(String steps) {
        return ScenarioReader.parse("ofi4j-scenario 1\n" + steps.replace(';', '\n'));
    }

    static Supported supportedBy(String target) {
        try (LocalTarget local = new LocalTarget(target)) {
            return local.info().supported();
        }
    }
}
