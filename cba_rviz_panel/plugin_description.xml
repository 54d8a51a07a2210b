<library path="cba_rviz_panel">
  <class name="cba_rviz_panel/Teacher" type="cba_rviz_panel::TeacherPanel" base_class_type="rviz_common::Panel">
    <description>Answer, correct and stop the robots of a cba session.</description>
  </class>
</library>
