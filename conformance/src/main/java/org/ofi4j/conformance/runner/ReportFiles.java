package org.ofi4j.conformance.runner;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.report.Report;

/** The files that a run writes at its end. */
final class ReportFiles {
    private static final String NO_FOLDER = "its folder does not exist";

    private final Map<Path, Function<Report, String>> forms = new LinkedHashMap<>();

    /** Adds a file, after making sure that it can be written: a run is too long to find that out afterwards. */
    void add(@Nullable Path file, Function<Report, String> form) {
        if (file == null) {
            return;
        }
        UsageException.unless(
                forms.put(file.toAbsolutePath().normalize(), form) == null, file + " is named for two reports");
        try {
            if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
                Files.delete(Files.createFile(file));
            } else if (Files.isDirectory(file)) {
                throw new IOException("it is a folder");
            } else if (!Files.isWritable(file)) {
                throw new AccessDeniedException(file.toString());
            }
        } catch (IOException e) {
            throw UsageException.ofFile("cannot write " + file, e, NO_FOLDER);
        }
    }

    void write(Report report) {
        forms.forEach((file, form) -> {
            try {
                Files.writeString(file, form.apply(report));
            } catch (IOException e) {
                throw UsageException.ofFile("cannot write " + file, e, NO_FOLDER);
            }
        });
    }
}
