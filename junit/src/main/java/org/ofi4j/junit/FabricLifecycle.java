package org.ofi4j.junit;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.opentest4j.TestAbortedException;

/** One run of a test on one target: it supplies the parameters, cleans up, and tells how to replay a failure. */
record FabricLifecycle(Fabric fabric)
        implements BeforeEachCallback,
                AfterEachCallback,
                ParameterResolver,
                TestExecutionExceptionHandler,
                LifecycleMethodExecutionExceptionHandler {
    private static final System.Logger LOG = System.getLogger("org.ofi4j.junit");

    @Override
    public void beforeEach(ExtensionContext context) {
        try {
            fabric.start();
        } catch (FabricException e) {
            boolean hardware = fabric.target().startsWith("native:efa");
            if (e.code() != ErrorCode.ENODATA || (!hardware && "true".equals(System.getenv("CI")))) {
                throw e;
            }
            LOG.log(System.Logger.Level.WARNING, "skipping a test: " + e.getMessage());
            throw new TestAbortedException(e.getMessage(), e);
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return Set.of(Node.class, Domain.class, Fabric.class)
                .contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Node.class ? fabric.node() : type == Domain.class ? fabric.domain() : fabric;
    }

    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable thrown) throws Throwable {
        throw thrown instanceof TestAbortedException ? thrown : withReplay(thrown.toString(), thrown);
    }

    @Override
    public void handleBeforeEachMethodExecutionException(ExtensionContext context, Throwable thrown) throws Throwable {
        handleTestExecutionException(context, thrown);
    }

    @Override
    public void handleAfterEachMethodExecutionException(ExtensionContext context, Throwable thrown) throws Throwable {
        handleTestExecutionException(context, thrown);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        List<String> leaks;
        try {
            leaks = fabric.finish();
        } catch (Exception e) {
            throw withReplay(e.toString(), e);
        }
        // A test that was cut short had no chance to close its things.
        if (!leaks.isEmpty() && context.getExecutionException().isEmpty()) {
            throw withReplay("the test left open:\n  " + String.join("\n  ", leaks), null);
        }
    }

    private AssertionError withReplay(String message, @Nullable Throwable cause) {
        return new AssertionError(message + "\nreplay it with -D" + FabricTest.ONLY + "=" + fabric.target(), cause);
    }
}
