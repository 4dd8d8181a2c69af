# Build from the repository's root: docker build -f deploy/Dockerfile -t whiteboard .
FROM python:3.11-slim AS build
WORKDIR /src
COPY requirements.lock ./
RUN python -m venv /opt/whiteboard \
 && /opt/whiteboard/bin/pip install --no-cache-dir --no-deps --require-hashes -r requirements.lock
COPY . .
RUN /opt/whiteboard/bin/pip install --no-cache-dir --no-deps --no-build-isolation .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home whiteboard \
 && install -d -o whiteboard -g whiteboard -m 700 /var/lib/whiteboard
COPY --from=build /opt/whiteboard /opt/whiteboard
ENV PATH=/opt/whiteboard/bin:$PATH WHITEBOARD_HOME=/var/lib/whiteboard PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/whiteboard
VOLUME /var/lib/whiteboard
EXPOSE 8000
ENTRYPOINT ["whiteboard"]
CMD ["serve", "--host", "0.0.0.0"]
