#include "seat_link.hpp"

#include <QJsonDocument>

#include "teacher_widget.hpp"

namespace cba_rviz_panel {

constexpr int kStartMs = 30000, kSilenceMs = 4000, kRestartMs = 1000;

SeatLink::SeatLink(const QString & session_namespace, TeacherWidget & widget) : widget_(widget) {
  process_.setProgram("python3");
  // With -m, a file in RViz's working directory could take the place of a library.
  const QString code = "import sys; del sys.path[0]; from cba_teacher_gui.panel import main; main()";
  process_.setArguments({"-c", code, "--ros-args", "-r", "__ns:=" + session_namespace});
  process_.setProcessChannelMode(QProcess::ForwardedErrorChannel);
  connect(&process_, &QProcess::readyReadStandardOutput, this, &SeatLink::read);
  connect(&process_, &QProcess::stateChanged, this, [this](QProcess::ProcessState state) {
    if (state == QProcess::NotRunning) lose();
  });
  connect(&silence_, &QTimer::timeout, &process_, &QProcess::kill);
  connect(&widget_, &TeacherWidget::gestured, this, [this](const QJsonObject & gesture) {
    if (process_.state() != QProcess::NotRunning) process_.write(QJsonDocument(gesture).toJson(QJsonDocument::Compact) + '\n');
  });
  start();
}

// The seat ends by itself when its input is closed.
SeatLink::~SeatLink() {
  process_.disconnect(this);
  process_.closeWriteChannel();
  process_.waitForFinished(kRestartMs);
}

void SeatLink::start() {
  process_.start();
  silence_.start(kStartMs);
}

void SeatLink::read() {
  silence_.start(kSilenceMs);
  while (process_.canReadLine()) widget_.showParts(QJsonDocument::fromJson(process_.readLine()).object());
}

void SeatLink::lose() {
  const QString text = "python3 -m cba_teacher_gui.panel is not running, so Stop all cannot reach the robots. "
                       "Restarting it; if this stays, see RViz's terminal.";
  widget_.showParts({{"connected", false}, {"ready", ""}, {"banner", QJsonObject{{"text", text}, {"grave", true}}}});
  QTimer::singleShot(kRestartMs, this, &SeatLink::start);
}

}  // namespace cba_rviz_panel
