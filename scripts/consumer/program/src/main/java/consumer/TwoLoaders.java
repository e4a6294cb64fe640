package consumer;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs {@link Hello} in each of two class loaders, which load all of the class path for themselves. */
public final class TwoLoaders {
    private TwoLoaders() {}

    /** Runs it. */
    public static void main(String[] targets) throws Exception {
        List<URL> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            entries.add(Path.of(entry).toUri().toURL());
        }
        for (int i = 0; i < 2; i++) {
            ClassLoader loader = new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
            loader.loadClass(Hello.class.getName()).getMethod("main", String[].class).invoke(null, (Object) targets);
        }
    }
}
