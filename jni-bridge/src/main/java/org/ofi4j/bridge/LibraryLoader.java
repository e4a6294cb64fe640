package org.ofi4j.bridge;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/**
 * Gives each domain a libfabric.
 *
 * <p>libfabric reads its devices and settings once, and keeps them in global variables. So whatever needs others gets a
 * copy of the file under another name: the soft device, once for each number of adapters, EFA's same-host peer, each
 * interface of device memory, and efa before 2.5. Each domain that uses shared memory has a copy to itself. shm lets
 * the endpoints of one library share their mappings, which it neither announces to the peer nor keeps after a close;
 * endpoints of different copies meet as those of two processes do.
 *
 * <p>A class loader that is not the first in its process to get here has copies of everything: the JVM gives a JNI
 * library to one loader only, and each shim must be alone in redirecting the calls of its libfabrics.
 *
 * <p>Nothing is ever unloaded. Threads: any.
 */
final class LibraryLoader {
    private static final int MAX_COPIES = 256;
    private static final String SHIM = "libofi4j-bridge.so";
    private static final String SOFT_DEVICE = "libofi4j-soft-device.so";
    private static final String SOFT_LOADER = "libofi4j-soft-loader.so";

    /** The name by which the loader needs libfabric. Each copy has one of the same length. */
    private static final String STAND_IN = "libofi4j-fabric-copy.so";

    /** The libraries that a further domain can use. An exclusive one leaves while it serves a domain. */
    private static final Map<Kind, ArrayDeque<Libfabric>> READY = new HashMap<>();

    /** The installed library of native: and that of soft:, which is nearly always the same file. */
    private static final Map<Boolean, Libfabric> INSTALLED = new HashMap<>();

    private static boolean shimLoaded;
    private static boolean isLaterLoader;
    private static @Nullable Path softDeviceFile;
    private static @Nullable TargetSettings softDevice;
    private static int copies;

    private record Kind(
            boolean soft,
            OptionalInt softAdapters,
            Optional<DeviceMemory.Interface> hmem,
            boolean sameHostPeer,
            boolean exclusive,
            boolean ownCopies,
            boolean solicited) {
        static Kind of(TargetSettings settings, Libfabric library) {
            boolean exclusive = settings.needsOwnLibrary();
            boolean solicited = settings.fabric() == Fabric.EFA
                    && library.quirks(Fabric.EFA).contains(Quirk.NO_SOLICITED_OPTION);
            return new Kind(
                    settings.soft(),
                    settings.softAdapters(),
                    settings.hmem(),
                    settings.usesSameHostPeer(),
                    exclusive,
                    exclusive && settings.guarded(),
                    solicited);
        }
    }

    private LibraryLoader() {}

    /** A started library for a target, to be {@linkplain #giveBack given back}. A failure is not remembered. */
    static synchronized Libfabric take(TargetSettings settings) {
        // A literal is one object for all class loaders, which share the libraries' names and the environment.
        synchronized ("org.ofi4j.bridge.LibraryLoader") {
            return takeAlone(settings);
        }
    }

    private static Libfabric takeAlone(TargetSettings settings) {
        if (settings.soft() && softDevice != null) {
            requireSame("bind", softDevice.bind(), settings.bind());
            requireSame("rdma", softDevice.rdma(), settings.rdma());
            requireSame("datapath", softDevice.dataPath(), settings.dataPath());
            requireSame("limits", softDevice.limits(), settings.limits());
        }
        try {
            Libfabric installed = installed(settings.soft());
            requireSupported(settings, installed);
            Kind kind = Kind.of(settings, installed);
            ArrayDeque<Libfabric> ready = READY.computeIfAbsent(kind, unused -> new ArrayDeque<>());
            if (ready.isEmpty()) {
                ready.add(kind.soft ? startSoft(kind, settings) : start(kind, null));
            }
            return kind.exclusive ? ready.removeFirst() : ready.getFirst();
        } catch (FileSystemException e) { // Its own message is often no more than a path.
            throw new FabricException(
                    ErrorCode.ENODATA,
                    settings.name() + " is unavailable: cannot copy a library, which must be readable, to"
                            + " java.io.tmpdir, which must be a writable folder: " + e,
                    e);
        } catch (IOException e) {
            throw new FabricException(ErrorCode.ENODATA, settings.name() + " is unavailable: " + e.getMessage(), e);
        } catch (UnsatisfiedLinkError e) {
            throw new FabricException(
                    ErrorCode.ENODATA,
                    settings.name() + " is unavailable: the bridge's library does not fit, so build native/ again: "
                            + e.getMessage(),
                    e);
        }
    }

    static synchronized void giveBack(TargetSettings settings, Libfabric library) {
        if (settings.needsOwnLibrary()) {
            requireNonNull(READY.get(Kind.of(settings, library))).addLast(library);
        }
    }

    private static void requireSupported(TargetSettings settings, Libfabric library) throws IOException {
        Set<Quirk> quirks = library.quirks(settings.fabric());
        if (quirks.contains(Quirk.TOO_OLD_FOR_EFA) && settings.fabric().isEfa()) {
            throw new IOException(library + " is too old for EFA. Install libfabric 2.1 or later: on EC2 by AWS's EFA"
                    + " installer 1.41 or later, and elsewhere by \"./ofi4j test\". OFI4J_LIBFABRIC can name its file");
        }
        if (quirks.contains(Quirk.NO_SAME_HOST_PEER) && settings.usesSameHostPeer() && settings.guarded()) {
            throw new IOException("with shm=on, " + library + " can crash when a peer is added. Leave shm=on out, or"
                    + " install libfabric 2.6 or later");
        }
    }

    private static void requireSame(String key, String inForce, String asked) {
        if (!inForce.equals(asked)) {
            throw new FabricException(
                    ErrorCode.EBUSY,
                    "a process has one soft device, and an earlier target started it with " + key + "=" + inForce
                            + ": open " + key + "=" + asked + " in another process");
        }
    }

    /** It stays loaded even if only copies run, so that they find the libraries that it needs. */
    @SuppressWarnings("restricted")
    private static Libfabric installed(boolean soft) throws IOException {
        if (!shimLoaded) {
            Path shim = NativeFiles.own(SHIM);
            isLaterLoader = NativeFiles.isLoaded(SHIM);
            System.load((isLaterLoader ? NativeFiles.copyOfOwn(SHIM, SHIM) : shim).toString());
            shimLoaded = true;
        }
        Libfabric installed = INSTALLED.get(soft);
        if (installed == null) {
            FatalVariables.refuse(System.getenv());
            String file = NativeFiles.libfabric(soft);
            long handle = Shim.libraryOpen(file);
            if (handle < 0) {
                throw new IOException("cannot load " + file + ": " + Shim.cause()
                        + ". Install libfabric (\"./ofi4j test\" does), or name its file in OFI4J_LIBFABRIC");
            }
            installed = new Libfabric(handle, Shim.libraryFile(handle));
            INSTALLED.put(soft, installed);
        }
        return installed;
    }

    private static Libfabric startSoft(Kind kind, TargetSettings settings) throws IOException {
        Path loader = NativeFiles.own(SOFT_LOADER);
        if (softDeviceFile == null) {
            softDeviceFile = isLaterLoader
                    ? NativeFiles.copyOfOwn(SOFT_DEVICE, NativeFiles.unusedName("libofi4j-soft-%06d.so"))
                    : NativeFiles.own(SOFT_DEVICE);
        }
        String device = softDeviceFile.toString();
        int adapters = kind.softAdapters.orElse(1);
        if (Shim.softDeviceStart(
                        device, adapters, settings.bind(), settings.rdma(), settings.dataPath(), settings.limits())
                < 0) {
            throw new IOException("cannot start the soft device: " + Shim.cause());
        }
        softDevice = settings;
        try {
            Libfabric library = start(kind, loader);
            if (kind.softAdapters.isPresent()) {
                library.topology = new Topology(Sysfs.snapshot(Path.of(Shim.softDeviceSysfs())));
            }
            return library;
        } finally {
            Shim.softDeviceSettle();
        }
    }

    private static Libfabric start(Kind kind, @Nullable Path loader) throws IOException {
        Libfabric library = installed(kind.soft);
        if (kind.soft || kind.exclusive || kind.solicited || kind.hmem.isPresent() || isLaterLoader) {
            library = new Libfabric(loadCopy(Path.of(library.file), loader), library.file);
        }
        StartSettings start = new StartSettings(
                library.quirks(Fabric.EFA), kind.soft, kind.sameHostPeer, kind.ownCopies, kind.solicited, kind.hmem);
        Shim.libraryStart(library.handle, start.options(), start.variables(System.getenv()));
        return library;
    }

    /** A loader is an empty library that needs first the soft device and then the copy, which thus binds to it. */
    private static long loadCopy(Path libfabric, @Nullable Path loader) throws IOException {
        if (copies == MAX_COPIES) {
            throw new FabricException(
                    ErrorCode.ENOMEM, "a process holds at most " + MAX_COPIES + " domains on shared memory at a time");
        }
        String name = NativeFiles.unusedName("libofi4j-fabric-%04d.so");
        Path folder = Files.createTempDirectory("ofi4j-libfabric");
        try {
            Path file = Files.copy(libfabric, folder.resolve(name));
            if (loader != null) {
                String device = requireNonNull(softDeviceFile).getFileName().toString();
                String bytes =
                        Files.readString(loader, StandardCharsets.ISO_8859_1).replace(SOFT_DEVICE, device);
                file = folder.resolve(SOFT_LOADER);
                Files.writeString(file, bytes.replace(STAND_IN, name), StandardCharsets.ISO_8859_1);
            }
            long handle = Shim.libraryOpen(file.toString());
            if (handle < 0) {
                throw new IOException("cannot load a copy of libfabric: " + Shim.cause()
                        + ". java.io.tmpdir must allow programs to run");
            }
            copies++;
            return handle;
        } finally {
            Files.deleteIfExists(folder.resolve(name));
            Files.deleteIfExists(folder.resolve(SOFT_LOADER));
            Files.delete(folder);
        }
    }
}
